"""Column names, and the matching of a user's spelling to the header's."""

import unicodedata
from collections.abc import Sequence

from lasso_cli.errors import DataError, LimitError, format_suggestion
from lasso_cli.text import quote_text

MAX_COLUMNS = 100_000
_MAX_LISTED_NAMES = 8


def normalize_case(name: str) -> str:
    """Remove differences of letter case, outer spaces and Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def normalize_name(name: str) -> str:
    """Return the loosest key by which names are compared. It has no spaces or punctuation."""
    folded = normalize_case(name)
    if folded.isalnum():
        return folded
    # Vowel signs and accents (category M) are part of a word.
    letters = [character for character in folded if unicodedata.category(character)[0] in "LNM"]
    return "".join(letters) or folded


def check_column_count(column_count: int, location: str) -> None:
    if column_count > MAX_COLUMNS:
        raise LimitError(
            f"{location} has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save only the columns that you need."
        )


def normalize_header(cells: Sequence[str], location: str) -> tuple[str, ...]:
    """Put each name on one line. An unnamed column stays "", and a duplicate name is an error."""
    check_column_count(len(cells), location)
    names = []
    first_numbers: dict[str, int] = {}
    for number, cell in enumerate(cells, 1):
        name = " ".join(map(str.strip, cell.strip().splitlines()))
        first_number = first_numbers.setdefault(normalize_case(name), number)
        if name and first_number != number:
            raise DataError(
                f"{location}: the header has the name {quote_text(name)} twice, in columns "
                f"{first_number} and {number}. Rename one of them."
            )
        names.append(name)
    return tuple(names)


class NameIndex:
    """Looks up the column names of the table called `table_name` by any equivalent spelling."""

    def __init__(self, names: Sequence[str], table_name: str) -> None:
        self.names = tuple(names)
        self.table_name = table_name
        self._by_folded_name = {normalize_case(name): name for name in names}
        self._by_key: dict[str, str | None] = {}  # None for a key that two names share
        for name in names:
            key = normalize_name(name)
            self._by_key[key] = None if key in self._by_key else name

    def lookup_name(self, name: str) -> str | None:
        return self._by_folded_name.get(normalize_case(name)) or self._by_key.get(
            normalize_name(name)
        )

    def find_name(self, name: str) -> str:
        header_name = self.lookup_name(name)
        if header_name:
            return header_name
        first_names = ", ".join(map(quote_text, self.names[:_MAX_LISTED_NAMES]))
        ending = ", ..." if len(self.names) > _MAX_LISTED_NAMES else "."
        hint = format_suggestion(name, self.names) or f" Its columns are {first_names}{ending}"
        raise DataError(f"{self.table_name} has no column {quote_text(name)}.{hint}")
