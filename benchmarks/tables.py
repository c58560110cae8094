"""Print Markdown sections and tables. A value of None is formatted as an empty cell."""

from collections.abc import Iterable, Sequence


def print_section(title: str, method: str) -> None:
    print(f"### {title}\n\n{method}\n", flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print each row as soon as `rows` yields it."""
    _print_row(header)
    _print_row(["---"] * len(header))
    for row in rows:
        _print_row(row)
    print(flush=True)


def format_number(value: float | None, format_spec: str) -> str:
    return "" if value is None else format(value, format_spec)


def format_factor(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}×"


def format_duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def format_memory(byte_count: int) -> str:
    return f"{byte_count / 1e6:.0f} MB"


def _print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
