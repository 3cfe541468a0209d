"""Have the system kill a process when this one ends, even by `kill -9`.

Windows has job objects for it. Elsewhere a shell waits for the end of a pipe that only this process holds. Linux's
PR_SET_PDEATHSIG would not do: it fires when the spawning thread ends, and cannot be set on a library's children.
"""

import logging
import os
import subprocess
import sys
import threading
from functools import cache

from sakura.i18n import msg

log = logging.getLogger(__name__)

_lock = threading.Lock()


def tether(pid: int, *, group: bool = False) -> None:
    """`group` says that it leads a process group, all of which is to go."""
    try:
        with _lock:
            _tether(pid, group)
    except OSError as error:
        log.warning(msg("Process {pid} may outlive this one if this one is killed ({cause}).", pid=pid, cause=error))


def untether(pid: int) -> None:
    """Call it once the process has ended, since its number will be reused. On Windows, this ends its group."""
    try:
        with _lock:
            _untether(pid)
    except OSError as error:
        log.debug("Cannot release process %d: %s", pid, error)


if sys.platform == "win32":
    import ctypes
    import struct
    from ctypes import wintypes

    _EXTENDED_LIMIT_INFORMATION = 9
    _EXTENDED_LIMIT_SIZE = 144 if struct.calcsize("P") == 8 else 112
    _LIMIT_FLAGS_OFFSET = 16
    _KILL_ON_JOB_CLOSE = 0x2000
    _SET_QUOTA_AND_TERMINATE = 0x0101

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE

    _jobs: dict[int, wintypes.HANDLE] = {}
    """One for each process. We stay out of them all, so that a browser which we open lives on."""

    def _checked(result: int | None) -> int:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    def _new_job() -> wintypes.HANDLE:
        """Its processes end when its only handle, which is ours, is closed."""
        job = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
        limits = ctypes.create_string_buffer(_EXTENDED_LIMIT_SIZE)
        struct.pack_into("I", limits, _LIMIT_FLAGS_OFFSET, _KILL_ON_JOB_CLOSE)
        _checked(_kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, limits, _EXTENDED_LIMIT_SIZE))
        return job

    def _tether(pid: int, group: bool) -> None:
        process = wintypes.HANDLE(_checked(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid)))
        try:
            _jobs[pid] = _new_job()
            _checked(_kernel.AssignProcessToJobObject(_jobs[pid], process))
        finally:
            _kernel.CloseHandle(process)

    def _untether(pid: int) -> None:
        if job := _jobs.pop(pid, None):
            _checked(_kernel.CloseHandle(job))

else:
    # Each line replaces the list. It runs in the background, so that it is nobody's child to wait for or to kill.
    # untranslated: a shell script
    _REAPER = """
    exec 3<&0
    (trap '' HUP INT TERM; while read -r line; do targets=$line; done
    for target in $targets; do kill -s KILL -- "$target"; done) <&3 &
    """
    _targets: dict[int, int] = {}

    @cache
    def _pipe() -> int:
        theirs, ours = os.pipe()
        try:
            quiet = subprocess.DEVNULL
            command = ["/bin/sh", "-c", _REAPER]
            subprocess.run(command, stdin=theirs, stdout=quiet, stderr=quiet, cwd="/", env={}, start_new_session=True)
        finally:
            os.close(theirs)
        return ours

    def _forget_in_fork() -> None:
        """A forked copy of this process would hold the pipe open."""
        if _pipe.cache_info().currsize:
            os.close(_pipe())
            _pipe.cache_clear()
        _targets.clear()

    os.register_at_fork(after_in_child=_forget_in_fork)

    def _tether(pid: int, group: bool) -> None:
        _targets[pid] = -pid if group else pid
        _send()

    def _untether(pid: int) -> None:
        if _targets.pop(pid, None):
            _send()

    def _send() -> None:
        os.write(_pipe(), " ".join(map(str, _targets.values())).encode() + b"\n")
