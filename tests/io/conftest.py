from contextlib import ExitStack
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path

import numpy as np
import pytest

from lasso_cli.io import Table, delimited, read_table, start_workers
from lasso_cli.options.groups import ReadingOptions


@dataclass
class MaterializedTable:
    """A table that returns whole columns as lists, with None for a missing cell."""

    table: Table

    def __getattr__(self, name):
        return getattr(self.table, name)

    def collect_cells(self, accessor, *arguments):
        cells = []
        for part in self.table.map_chunks(methodcaller(accessor, *arguments), ""):
            cells += np.asarray(part, object).tolist()
        return [cell if cell == cell else None for cell in cells]

    def get_numbers(self, name):
        return self.collect_cells("get_numbers", name)

    def get_dates(self, name):
        return [date and date.isoformat() for date in self.collect_cells("get_dates", name)]

    def get_labels(self, name):
        return self.collect_cells("get_labels", name)

    def get_text(self, name):
        return self.collect_cells("get_text", name)

    def get_line_numbers(self):
        return self.collect_cells("get_line_numbers")

    def to_dict(self):
        accessor_by_kind = {"number": self.get_numbers, "date": self.get_dates}
        columns = {}
        for name in self.column_names:
            columns[name] = accessor_by_kind.get(self.get_kind(name), self.get_labels)(name)
        return columns


def save_source(content, name):
    if not isinstance(content, str | bytes):
        return content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.fixture
def read_sources(tmp_path, monkeypatch):
    """Read texts or bytes (saved as a.csv, b.csv, ...), paths and DataFrames."""
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        thread_workers = stack.enter_context(start_workers())

        def read_contents(*contents, workers=thread_workers, options=None, **arguments):
            sources = []
            for letter, content in zip("abcdef", contents, strict=False):
                sources.append(save_source(content, f"{letter}.csv"))
            reading = ReadingOptions.from_values(options or {})
            return MaterializedTable(read_table(sources, reading, workers, **arguments))

        yield read_contents


@pytest.fixture
def set_block_size(monkeypatch):
    def set_size(size):
        monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
        monkeypatch.setattr(delimited, "MIN_LAST_BLOCK_BYTES", 100)

    return set_size
