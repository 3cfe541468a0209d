@echo off
rem ruff and the quick tests, in a light environment with no engine. Any arguments go to pytest.
setlocal
if not defined PYTHON (where py >nul 2>nul && (set "PYTHON=py") || (set "PYTHON=python"))
"%PYTHON%" "%~dp0check.py" --quick %*
