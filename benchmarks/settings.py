"""The settings of one run of the timing cases, and the command line of each program."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from process import SCRIPT_DIRECTORY, Command, read_command_output
from timing import DEFAULT_TIMEOUT, TimedCommand, measure_interleaved

MIN_ROW_COUNT = 1000


@dataclass(frozen=True)
class Settings:
    lasso_command: Command
    peers_python: Path
    adelie_python: Path
    repeats: int
    scale: float
    timeout_factor: float
    output_directory: Path

    def scale_row_count(self, row_count: int) -> int:
        return max(MIN_ROW_COUNT, round(row_count * self.scale))

    def measure_commands(
        self, commands: Sequence[TimedCommand], timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        measure_interleaved(commands, self.repeats, timeout * self.timeout_factor)

    def build_lasso_command(self, *arguments: str | Path) -> Command:
        return [*self.lasso_command, *arguments]

    def build_timed_lasso(self, *arguments: str | Path, name: str = "lasso") -> TimedCommand:
        return TimedCommand(name, self.build_lasso_command(*arguments), ignores_time_budget=True)

    def build_python_peer_command(
        self, module: str, script: str, *arguments: str | Path
    ) -> Command | None:
        """Return the command that runs `script`, or None if `module` is not installed."""
        python = self.adelie_python if module == "adelie" else self.peers_python
        if not _can_run(python, "-c", f"import {module}"):
            return None
        return [python, SCRIPT_DIRECTORY / script, *arguments]


def build_r_peer_command(script: str, *arguments: str | Path) -> Command | None:
    """Return the command that runs `script`, or None if R or its packages are not installed."""
    if not _can_run("Rscript", "-e", "library(glmnet); library(data.table)"):
        return None
    return ["Rscript", "--vanilla", SCRIPT_DIRECTORY / script, *arguments]


def build_python_command(code: str, *arguments: str | Path) -> Command:
    """Run `code` in this environment. -P stops a checkout from shadowing the installed package."""
    return [sys.executable, "-P", "-c", code, *arguments]


@cache
def _can_run(*command: str | Path) -> bool:
    return read_command_output(*command) is not None
