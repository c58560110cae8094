"""Text formatting shared by diagnostics, error messages and reports."""

from collections.abc import Iterable

MAX_LISTED_ITEMS = 6
MAX_QUOTED_LENGTH = 60


def format_list(items: Iterable[str], max_count: int = MAX_LISTED_ITEMS) -> str:
    """Join `items` with commas, replacing those after the first `max_count` with their count."""
    items = list(items)
    omitted_count = len(items) - max_count
    if omitted_count <= 1:  # one more item is as short as "and 1 more"
        return ", ".join(items)
    return ", ".join(items[:max_count]) + f" and {omitted_count:,} more"


def quote_text(text: str) -> str:
    """Enclose `text` in backticks, truncated to `MAX_QUOTED_LENGTH` characters."""
    if len(text) > MAX_QUOTED_LENGTH:
        text = text[: MAX_QUOTED_LENGTH - len("...")] + "..."
    return f"`{text}`"


def format_count(count: int, noun: str) -> str:
    """Format `count` and the regular `noun` that it counts: "1 row", "1,000 rows"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"
