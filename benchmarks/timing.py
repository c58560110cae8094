"""Time several commands in interleaved rounds."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from process import Command, run_process

DEFAULT_TIMEOUT = 120
MAX_WARM_UP_SECONDS = 2.0  # a shorter first run is discarded as a warm-up
BUDGET_SECONDS_PER_REPEAT = 1.2  # a slower command gets fewer repeats


@dataclass
class TimedCommand:
    """One command and its measurements. `command` is None if the program is not installed."""

    name: str
    command: Command | None
    ignores_time_budget: bool = False
    reports_own_time: bool = False  # it runs its own warm-up, and its last output is the seconds
    durations: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    total_seconds: float = 0.0
    timed_out: bool = False
    failure: str = ""  # the reason that it is excluded from comparisons

    def __post_init__(self) -> None:
        if self.command is None:
            self.failure = "absent"

    @property
    def median_seconds(self) -> float:
        return statistics.median(self.durations)


def measure_interleaved(commands: Sequence[TimedCommand], repeats: int, timeout: float) -> None:
    """Measure `commands` in rounds, so that drift in machine speed affects them equally."""
    for timed in commands:
        measure_once(timed, timeout)
        if not timed.reports_own_time and timed.total_seconds < MAX_WARM_UP_SECONDS:
            timed.durations.clear()
            timed.total_seconds = 0.0
    for _ in range(repeats):
        for timed in commands:
            if _needs_repeat(timed, repeats):
                measure_once(timed, timeout)


def measure_once(timed: TimedCommand, timeout: float = DEFAULT_TIMEOUT) -> None:
    """Run the command for at most `timeout` seconds, unless it has already failed."""
    if timed.failure or timed.command is None:
        return
    result = run_process(timed.name, timed.command, timeout)
    timed.total_seconds += result.seconds
    timed.peak_bytes = max(timed.peak_bytes, result.peak_bytes)
    if result.failure:
        timed.failure = result.failure
        timed.timed_out = result.timed_out
    elif timed.reports_own_time:
        timed.durations.append(float(result.stdout.split()[-1]))
    else:
        timed.durations.append(result.seconds)


def _needs_repeat(timed: TimedCommand, repeats: int) -> bool:
    if not timed.durations:
        return True
    if len(timed.durations) >= repeats:
        return False
    return timed.ignores_time_budget or timed.total_seconds < repeats * BUDGET_SECONDS_PER_REPEAT
