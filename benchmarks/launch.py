"""Run one command, and print its exit code, wall time in seconds and peak memory in bytes.

Usage: python -I -S launch.py TIMEOUT_SECONDS STDOUT_FILE COMMAND...

A child process inherits its parent's peak memory, so the parent must be this small program and not
the harness, which holds large arrays. The command is killed after TIMEOUT_SECONDS.
"""

import os
import signal
import sys
import time

timeout_seconds, stdout_path, *command = sys.argv[1:]
redirect = (os.POSIX_SPAWN_OPEN, 1, stdout_path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
start_time = time.perf_counter()
child_pid = os.posix_spawnp(command[0], command, os.environ, file_actions=[redirect])
signal.signal(signal.SIGALRM, lambda *_: os.kill(child_pid, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, float(timeout_seconds))
_, wait_status, usage = os.wait4(child_pid, 0)
seconds = time.perf_counter() - start_time
signal.setitimer(signal.ITIMER_REAL, 0)
peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(os.waitstatus_to_exitcode(wait_status), seconds, peak_bytes)
