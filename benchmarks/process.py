"""Run a subprocess, and measure its wall time and peak memory."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

type Command = Sequence[str | Path]

LAUNCHER = Path(__file__).with_name("launch.py")
SCRIPT_DIRECTORY = Path(__file__).resolve().with_name("scripts")
TERMINAL_WIDTH = 80  # fixes the line count of wrapped output
MAX_STDERR_LENGTH = 2000


@dataclass(frozen=True)
class ProcessResult:
    exit_code: int
    seconds: float
    peak_bytes: int
    stdout: str
    stderr: str
    timeout: float

    @property
    def timed_out(self) -> bool:
        return self.exit_code != 0 and self.seconds >= self.timeout

    @property
    def failure(self) -> str:
        """The reason for a failure, or an empty string after a success."""
        if self.timed_out:
            return f"timed out at {self.timeout:g} s"
        if self.exit_code != 0:
            return f"failed with exit code {self.exit_code}"
        return ""


def run_process(name: str, command: Command, timeout: float) -> ProcessResult:
    """Run `command` for at most `timeout` seconds. Print its stderr under `name` if it fails."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as stdout_file:
        launcher = subprocess.run(
            [sys.executable, "-I", "-S", LAUNCHER, str(timeout), stdout_file.name, *command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=os.environ | {"COLUMNS": str(TERMINAL_WIDTH)},
        )
        stdout = stdout_file.read()
    # The launcher prints nothing if `command` could not be started.
    exit_code, seconds, peak_bytes = launcher.stdout.split() or (launcher.returncode, 0, 0)
    result = ProcessResult(
        int(exit_code), float(seconds), int(peak_bytes), stdout, launcher.stderr, timeout
    )
    if result.failure and not result.timed_out:
        print(f"{name} failed:\n{result.stderr[-MAX_STDERR_LENGTH:]}", file=sys.stderr)
    return result


def read_command_output(*command: str | Path) -> str | None:
    """Return the stdout of `command`, or None if it is not installed or fails."""
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300)
    except OSError, subprocess.SubprocessError:
        return None
    return result.stdout.strip()
