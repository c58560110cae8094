"""Compare timed commands with each other and with their performance targets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tables import format_duration, format_factor, format_memory, print_section, print_table
from timing import TimedCommand

MEASUREMENT_HEADER = ("median time", "runs", "peak memory")


class TargetResult(NamedTuple):
    """A row of the summary table. The field names are its header."""

    workload: str
    measured: str
    reference: str
    ratio: str
    target: str
    result: str


def format_time(timed: TimedCommand) -> str:
    if not timed.durations:
        return timed.failure
    duration = format_duration(timed.median_seconds)
    return f"{duration} ({timed.failure})" if timed.failure else duration


def format_measurements(timed: TimedCommand) -> list[str]:
    """Return the cells under MEASUREMENT_HEADER."""
    if not timed.durations:
        return [format_time(timed), "", ""]
    return [format_time(timed), str(len(timed.durations)), format_memory(timed.peak_bytes)]


def compute_time_ratio(timed: TimedCommand, baseline: TimedCommand) -> float | None:
    """Return the median time of `timed` over that of `baseline`, or None if either failed."""
    if timed.failure or baseline.failure:
        return None
    return timed.median_seconds / baseline.median_seconds


def format_result(is_met: bool | None) -> str:
    return {True: "met", False: "**missed**", None: "not measured"}[is_met]


def format_bound_result(value: float | None, upper_bound: float) -> str:
    return format_result(None if value is None else value <= upper_bound)


def print_comparison(
    commands: Sequence[TimedCommand], extra_columns: Mapping[str, Sequence[str]] | None = None
) -> None:
    """Print a row per command, with its time over the first command's."""
    extra_columns = extra_columns or {}
    rows = []
    for timed, *extra_cells in zip(commands, *extra_columns.values(), strict=True):
        ratio = compute_time_ratio(timed, commands[0])
        rows.append([timed.name, *format_measurements(timed), format_factor(ratio), *extra_cells])
    print_table(["command", *MEASUREMENT_HEADER, "time ÷ first row's", *extra_columns], rows)


def check_speedup(
    workload: str, lasso: TimedCommand, peers: Sequence[TimedCommand], min_speedup: float
) -> TargetResult:
    """Check that `lasso` is `min_speedup` times as fast as the fastest peer that succeeded."""
    successful_peers = [peer for peer in peers if not peer.failure]
    if successful_peers:
        fastest = min(successful_peers, key=lambda peer: peer.median_seconds)
        reference = f"{fastest.name}, {format_time(fastest)}"
        speedup = compute_time_ratio(fastest, lasso)
    else:
        reference = "none within the timeout" if any(peer.timed_out for peer in peers) else "none"
        speedup = None
    return TargetResult(
        workload,
        measured=format_time(lasso),
        reference=reference,
        ratio=format_factor(speedup),
        target=f"{min_speedup:g}× as fast",
        result=format_result(None if speedup is None else speedup >= min_speedup),
    )


def check_slowdown(
    workload: str, lasso: TimedCommand, baseline: TimedCommand, max_slowdown: float
) -> TargetResult:
    """Check that `lasso` takes at most `max_slowdown` times as long as `baseline`."""
    slowdown = compute_time_ratio(lasso, baseline)
    return TargetResult(
        workload,
        measured=format_time(lasso),
        reference=f"{baseline.name}, {format_time(baseline)}",
        ratio=format_factor(slowdown),
        target=f"at most {max_slowdown:g}× as long",
        result=format_bound_result(slowdown, max_slowdown),
    )


def check_peak_memory(workload: str, lasso: TimedCommand, max_megabytes: int) -> TargetResult:
    megabytes = None if lasso.failure else lasso.peak_bytes / 1e6
    return TargetResult(
        f"{workload}: memory",
        measured=format_memory(lasso.peak_bytes) if lasso.durations else "",
        reference="",
        ratio="",
        target=f"under {max_megabytes:,} MB",
        result=format_bound_result(megabytes, max_megabytes),
    )


def print_summary(results: Sequence[TargetResult]) -> None:
    print_section("Targets", "Each comparison is with the fastest peer that succeeded.")
    print_table(TargetResult._fields, results)
