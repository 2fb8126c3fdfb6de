@echo off
rem make_zip.py gives this file CRLF line ends, without which cmd misreads its Chinese.
rem No brackets round commands: a folder such as "pibayes (1)" would end them early.
setlocal DisableDelayedExpansion
chcp 65001 >nul
title pibayes
rem Opened inside the zip, this file is copied out alone.
if not exist "%~dp0python\python.exe" goto packed

echo 正在启动 pibayes，第一次会慢一些。用完后关闭此窗口即可。
echo Starting pibayes. The first time is slower. Close this window when you have finished.
"%~dp0python\python.exe" -m pibayes_trainer app %*
if "%errorlevel%"=="0" exit /b 0
echo.
echo pibayes 已停止。如需求助，请把此窗口拍照发给安装人员。
echo pibayes has stopped. To get help, send a picture of this window to your installer.
pause
exit /b 1

:packed
echo 请先解压：右键单击压缩包，选“全部解压缩”，再双击新文件夹里的 pibayes。请不要把它单独移走。
echo Unpack the zip first: right-click it, choose "Extract All", then open pibayes in the new folder.
echo Keep it beside the "python" folder.
pause
exit /b 1
