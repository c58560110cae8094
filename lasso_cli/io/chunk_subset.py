"""A view of some rows of a chunk."""

from dataclasses import dataclass
from typing import override

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices
from lasso_cli.io.chunk import Chunk


@dataclass(frozen=True, eq=False)
class ChunkSubset(Chunk):
    """`first_row` is that of the whole chunk, and `rows` index the whole chunk."""

    rows: Indices

    @property
    @override
    def row_count(self) -> int:
        return len(self.rows)

    @override
    def locate_row(self, row: int) -> str:
        return super().locate_row(int(self.rows[row]))

    @override
    def get_line_numbers(self) -> Indices:
        return super().get_line_numbers()[self.rows]

    @override
    def get_numbers(self, name: str) -> Floats:
        return super().get_numbers(name)[self.rows]

    @override
    def get_dates(self, name: str) -> NDArray[np.datetime64]:
        return np.asarray(super().get_dates(name)[self.rows])

    @override
    def get_labels(self, name: str) -> pd.Categorical:
        return super().get_labels(name)[self.rows]

    @override
    def get_text(self, name: str) -> list[str]:
        cells = super().get_text(name)
        return [cells[row] for row in self.rows.tolist()]


def select_chunk_rows(chunk: Chunk, rows: Indices) -> ChunkSubset:
    if isinstance(chunk, ChunkSubset):
        rows = chunk.rows[rows]
    return ChunkSubset(chunk._schema, chunk._block, chunk.first_row, rows)
