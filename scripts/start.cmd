@echo off
rem Make .venv, install what the chosen backend needs, and serve. The flags are server.py's.
setlocal
if not defined PYTHON (where py >nul 2>nul && (set "PYTHON=py") || (set "PYTHON=python"))
"%PYTHON%" "%~dp0start.py" %*
