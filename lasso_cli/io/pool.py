"""Starts the workers: a thread pool, or a connection to a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any, override

from lasso_cli.errors import DataError
from lasso_cli.io.columns import Block
from lasso_cli.io.jobs import BlockSummary, Job
from lasso_cli.io.spool import Spool
from lasso_cli.io.workers import Progress, Workers, iterate_with_lookahead
from lasso_cli.threads import get_thread_count, limit_blas_threads
lazy from lasso_cli.io.cluster import connect_cluster

_MMAP_THRESHOLD_BYTES = 31 << 20  # just under the maximum of glibc's dynamic threshold


@contextmanager
def start_workers(
    scheduler: str | None = None, progress: Progress | None = None
) -> Iterator[Workers]:
    """Start threads, or with `scheduler` ("local" or an address) connect to a Dask cluster."""
    progress = progress or (lambda label, fraction: None)
    context: AbstractContextManager[Workers]
    if scheduler is None:
        context = _start_threads(progress)
    elif find_spec("distributed") is None:
        raise DataError("--scheduler needs Dask. Run: pip install 'dask[distributed]'")
    else:
        context = connect_cluster(scheduler, progress)
    with context as workers:
        try:
            yield workers
        except DataError as error:
            # A failed job prints no notes, and these are the likely cause of an empty column.
            error.args = (" ".join([str(error), *workers.missing_value_notes]),)
            raise


@contextmanager
def _start_threads(progress: Progress) -> Iterator[Workers]:
    # After freeing a buffer of this size, glibc reuses smaller ones. Otherwise the arrays of each
    # block are mapped and zeroed again, which takes a sixth of the time of a long read.
    bytes(_MMAP_THRESHOLD_BYTES)
    thread_count = get_thread_count()
    with limit_blas_threads(), closing(Spool()) as spool, ThreadPoolExecutor(thread_count) as pool:
        yield ThreadWorkers(progress, pool, thread_count, spool)


class ThreadWorkers(Workers):
    def __init__(
        self, progress: Progress, executor: Executor, thread_count: int, spool: Spool
    ) -> None:
        super().__init__(progress)
        self._executor = executor
        self._thread_count = thread_count
        self._spool = spool

    @override
    def parse_blocks(self, jobs: Iterable[Job]) -> Iterator[tuple[BlockSummary, object]]:
        return self._run_calls(partial(self._parse_block, job) for job in jobs)

    @override
    def map_blocks[T](self, tasks: Iterable[tuple[Callable[[Block], T], Any]]) -> Iterator[T]:
        return self._run_calls(partial(self._apply_function, *task) for task in tasks)

    def _run_calls[T](self, calls: Iterable[Callable[[], T]]) -> Iterator[T]:
        futures = map(self._executor.submit, calls)
        for future in iterate_with_lookahead(futures, self._thread_count):
            yield future.result()

    def _parse_block(self, job: Job) -> tuple[BlockSummary, object]:
        summary, block = job()
        return summary, self._spool.store_block(block)

    def _apply_function[T](self, function: Callable[[Block], T], handle: Any) -> T:
        return function(self._spool.load_block(handle))
