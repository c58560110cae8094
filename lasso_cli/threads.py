"""The thread count, and the limit on BLAS threads."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

MAX_THREADS = 8  # each holds a block or a few Gram matrices, and the GIL limits further scaling


def get_core_count() -> int:
    return os.process_cpu_count() or 1


def get_thread_count() -> int:
    return min(get_core_count(), MAX_THREADS)


@cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SharedBlasLimit:
    """A reference-counted limit. It is process-wide, so only its last holder may restore it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder_count = 0
        self._exit_stack = ExitStack()

    def acquire_reference(self) -> None:
        with self._lock:
            if self._holder_count == 0:
                self._exit_stack.enter_context(_get_blas_controller().limit(limits=1))
            self._holder_count += 1

    def release_reference(self) -> None:
        with self._lock:
            self._holder_count -= 1
            if self._holder_count == 0:
                self._exit_stack.close()


_BLAS_LIMIT = _SharedBlasLimit()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread. Parallelism over row blocks scales better than BLAS threads."""
    _BLAS_LIMIT.acquire_reference()
    try:
        yield
    finally:
        _BLAS_LIMIT.release_reference()
