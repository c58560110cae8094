"""Lines and tables on stdout. User-supplied text is never interpreted as markup."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lasso_cli.reporting.formatting import escape_control_characters

type Cell = str | tuple[str, str]  # text, or text and its style

FILE_WIDTH = 80
COLUMN_GAP = 2  # one padding cell and one divider
MIN_WRAPPED_LABEL_WIDTH = 16  # wide enough for a number in a label to stay on one line


class Column(NamedTuple):
    header: Text
    cells: list[Text]
    is_label: bool  # labels are left-aligned and may wrap; values are right-aligned and never do

    @property
    def min_width(self) -> int:
        content_width = max(text.cell_len for text in [self.header, *self.cells])
        if self.is_label:
            return min(content_width, MIN_WRAPPED_LABEL_WIDTH)
        return content_width


class Page:
    def __init__(self, file: TextIO | None = None) -> None:
        """Print to stdout, or to `file` as plain text of a fixed width."""
        if file:
            self.console = Console(file=file, width=FILE_WIDTH, color_system=None)
        else:
            self.console = Console()
        self.ends_with_blank_line = False

    def print_line(self, *cells: Cell) -> None:
        self.console.print(Text.assemble(*map(_to_text, cells)))
        self.ends_with_blank_line = False

    def print_title(self, text: str, is_first: bool) -> None:
        if not is_first:
            self.print_line()
        self.console.rule(characters="=")
        for line in text.strip().splitlines():
            self.print_line((line, "bold cyan"))
        self.print_line()

    def print_table(
        self, headers: Sequence[str], rows: Iterable[Sequence[Cell]], label_column_count: int = 1
    ) -> None:
        """Print a table without truncating any cell.

        The first `label_column_count` columns may wrap. A table that still exceeds the console's
        width is printed in several parts, each of which repeats those columns, or else the first.
        """
        columns = []
        for index, header in enumerate(headers):
            columns.append(Column(_to_text(header), [], is_label=index < label_column_count))
        for row in rows:
            for column, cell in zip(columns, row, strict=True):
                column.cells.append(_to_text(cell))

        if not self.ends_with_blank_line:
            self.console.line()
        key_column_count = max(label_column_count, 1)
        for part in _split_columns(columns, key_column_count, self.console.width):
            self.console.print(_build_table(part, self.console.width), crop=False)
            self.console.line()
        self.ends_with_blank_line = True


def _to_text(cell: Cell) -> Text:
    text, style = (cell, "") if isinstance(cell, str) else cell
    return Text(escape_control_characters(text), style=style)


def _compute_min_width(columns: list[Column]) -> int:
    return sum(column.min_width for column in columns) + COLUMN_GAP * (len(columns) - 1)


def _split_columns(
    columns: list[Column], key_column_count: int, max_width: int
) -> list[list[Column]]:
    """Split `columns` into parts that fit `max_width`, each starting with the key columns."""
    key_columns = columns[:key_column_count]
    parts = [list(key_columns)]
    for column in columns[key_column_count:]:
        has_values = len(parts[-1]) > key_column_count
        if has_values and _compute_min_width([*parts[-1], column]) > max_width:
            parts.append(list(key_columns))
        parts[-1].append(column)
    return parts


def _build_table(columns: list[Column], max_width: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    min_width = _compute_min_width(columns)
    if min_width > max_width:
        table.width = min_width  # overflow the console, because rich would truncate the cells
    for column in columns:
        table.add_column(
            column.header,
            justify="left" if column.is_label else "right",
            no_wrap=not column.is_label,
            overflow="fold",
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*row)
    return table


def split_head_tail[T](items: Sequence[T], max_count: int) -> tuple[Sequence[T], Sequence[T]]:
    """Return the first and the last `items`, at most `max_count` in all.

    The tail is empty if no item is omitted.
    """
    if len(items) <= max_count:
        return items, ()
    head_count = max_count * 2 // 3
    tail_count = max_count // 3
    return items[:head_count], items[-tail_count:]
