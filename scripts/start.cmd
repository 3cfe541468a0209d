@echo off
rem Make .venv, install what the chosen backend needs, and serve. The flags are server.py's.
setlocal
rem Either name may be there with no Python behind it: a launcher that is left over, or a link to the Microsoft Store.
if not defined PYTHON call :try py
if not defined PYTHON call :try python
if not defined PYTHON goto :missing
rem With no flags, as after a double click, it opens the page.
set "OPEN="
if "%~1"=="" set "OPEN=--open"
"%PYTHON%" "%~dp0start.py" %OPEN% %*
set "STATUS=%ERRORLEVEL%"
if not "%STATUS%"=="9009" goto :end

:missing
set "STATUS=9009"
echo error: Python 3.11 or later was not found. Install Python 3.13 from python.org, and run this again. 1>&2
rem This file is read in the console's code page, so it holds no Chinese. The other is in code page 936.
chcp | "%SystemRoot%\System32\find.exe" "936" >nul
if not errorlevel 1 type "%~dp0no_python.gbk" 1>&2

:end
rem After a double click, the window would take the error with it.
if not "%STATUS%"=="0" if "%~1"=="" pause
exit /b %STATUS%

:try
rem start.py needs 3.8, and looks for a newer one itself.
call %1 -c "import sys; assert sys.version_info.major == 3 and sys.version_info.minor not in range(8)" <nul >nul 2>nul
if "%ERRORLEVEL%"=="0" set "PYTHON=%1"
exit /b
