"""The interface of the threads or the Dask cluster that parse, store and process blocks."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lasso_cli.errors import LassoError
from lasso_cli.io.columns import Block
from lasso_cli.io.jobs import BlockSummary, Job

Progress = Callable[[str, float], None]  # takes a label and the completed fraction


class Workers(ABC):
    is_remote = False

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.missing_value_notes: list[str] = []  # of the tables that were read so far

    @abstractmethod
    def parse_blocks(self, jobs: Iterable[Job]) -> Iterator[tuple[BlockSummary, object]]:
        """Run the jobs, and yield in order each one's summary and a handle to its block."""

    @abstractmethod
    def map_blocks[T](self, tasks: Iterable[tuple[Callable[[Block], T], Any]]) -> Iterator[T]:
        """Call each function on the block of its handle, and yield the results in order."""


def iterate_with_lookahead[T](futures: Iterable[T], lookahead: int) -> Iterator[T]:
    """Yield each future only after `lookahead` later ones have been submitted."""
    queue: deque[T] = deque()
    try:
        for future in futures:
            queue.append(future)
            if len(queue) > lookahead:
                yield queue.popleft()
    except LassoError:
        yield from queue  # an error in an earlier block takes precedence
        raise
    while queue:
        yield queue.popleft()
