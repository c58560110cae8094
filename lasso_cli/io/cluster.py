"""Workers on a Dask cluster. They store the blocks, and return only summaries and results."""

import hashlib
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any, override

import dask.config
import distributed
from distributed.client import ClosedClientError

from lasso_cli.errors import DataError
from lasso_cli.io.columns import Block
from lasso_cli.io.jobs import BlockSummary, Job
from lasso_cli.io.workers import Progress, Workers, iterate_with_lookahead
from lasso_cli.threads import get_core_count

CONNECT_TIMEOUT_SECONDS = 3
NO_WORKER_TIMEOUT_SECONDS = 60
_DISTRIBUTION_NAME = "lasso-cli"
_VERSION_REMEDY = "Install the same version on both, and restart the workers."


class ClusterWorkers(Workers):
    is_remote = True

    def __init__(self, progress: Progress, client: Any, address: str) -> None:
        super().__init__(progress)
        self.client = client
        self._address = address

    def check_versions(self) -> None:
        """Reject a worker on which another version of this package is installed."""
        with self._translate_errors():
            versions = self.client.get_versions(packages=[_DISTRIBUTION_NAME])
        client_version = versions["client"]["packages"][_DISTRIBUTION_NAME]
        for worker in versions["workers"].values():
            worker_version = worker["packages"][_DISTRIBUTION_NAME]
            # The version is None for a checkout that is not installed.
            if client_version and worker_version and worker_version != client_version:
                raise DataError(
                    f"A Dask worker has lasso-cli {worker_version}, and this client has "
                    f"{client_version}. {_VERSION_REMEDY}"
                )
        # Other code may fail to unpickle a job, so compare the source before sending any.
        try:
            source_hashes = self.client.run(_hash_package_source)
        except Exception as error:  # Dask re-raises a worker's import error as a plain Exception
            raise DataError(
                f"A Dask worker cannot run this version of lasso-cli ({error}). {_VERSION_REMEDY}"
            ) from None
        for source_hash in source_hashes.values():
            _check_source_hash(source_hash)

    @override
    def parse_blocks(self, jobs: Iterable[Job]) -> Iterator[tuple[BlockSummary, object]]:
        futures = map(self._submit_job, jobs)
        for summary, parsed in iterate_with_lookahead(futures, self._get_lookahead()):
            yield self._wait_for_result(summary), parsed

    @override
    def map_blocks[T](self, tasks: Iterable[tuple[Callable[[Block], T], Any]]) -> Iterator[T]:
        futures = (
            self._submit_call(_RemoteCall(function, _hash_package_source()), handle)
            for function, handle in tasks
        )
        return map(self._wait_for_result, iterate_with_lookahead(futures, self._get_lookahead()))

    def _submit_job(self, job: Job) -> tuple[Any, Any]:
        """The scheduler keeps each job, so it parses the blocks of a lost worker again."""
        parsed = self._submit_call(_RemoteCall(job, _hash_package_source()))
        return self._submit_call(itemgetter(0), parsed), parsed

    def _get_lookahead(self) -> int:
        with self._translate_errors():
            thread_count: int = sum(self.client.nthreads().values())
        return 2 * max(thread_count, 2)

    def _submit_call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._translate_errors(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(function, *arguments, pure=False)

    def _wait_for_result(self, future: Any) -> Any:
        with self._translate_errors():
            while True:
                try:
                    return future.result(timeout=NO_WORKER_TIMEOUT_SECONDS)
                except TimeoutError:
                    if not self.client.nthreads():
                        raise DataError(
                            f"The Dask cluster at {self._address} has no workers. Start some."
                        ) from None

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker:
            raise DataError(
                f"Workers of the Dask cluster at {self._address} died repeatedly on one block. "
                "Give them more memory."
            ) from None
        except ModuleNotFoundError as error:
            raise DataError(
                f"The Dask cluster at {self._address} lacks `{error.name}`. Install this version "
                "of lasso-cli on its scheduler and workers."
            ) from None
        except OSError, CancelledError, ClosedClientError:
            raise DataError(f"The Dask scheduler at {self._address} was lost. Run again.") from None


@dataclass(frozen=True, eq=False, repr=False)  # Dask logs a failed call, and repr may fail too
class _RemoteCall:
    """Hides a function's arguments from Dask, which would search them for tasks.

    It also compares the package's source, since a worker may join after `check_versions`, or have
    another commit under the same version number.
    """

    function: Callable[..., Any]
    client_source_hash: str

    def __call__(self, *parsed: tuple[BlockSummary, Block]) -> Any:
        _check_source_hash(self.client_source_hash)
        return self.function(*(block for _, block in parsed))


@contextmanager
def connect_cluster(scheduler: str, progress: Progress) -> Iterator[ClusterWorkers]:
    with ExitStack() as stack:
        _set_quiet_log_levels(stack)
        target = _start_local_cluster(stack) if scheduler == "local" else scheduler
        try:
            client = distributed.Client(  # type: ignore[no-untyped-call]
                target, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False
            )
        except OSError, ValueError:
            raise DataError(
                f"No Dask scheduler answers at {scheduler}. Check the address, or use "
                "--scheduler local."
            ) from None
        stack.enter_context(client)
        workers = ClusterWorkers(progress, client, scheduler)
        workers.check_versions()
        yield workers


def _check_source_hash(remote_source_hash: str) -> None:
    if _hash_package_source() != remote_source_hash:
        raise DataError(
            f"A Dask worker and this client run different lasso-cli code. {_VERSION_REMEDY}"
        )


@cache
def _hash_package_source() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_text(encoding="utf-8").encode())  # with any line ends as LF
    return digest.hexdigest()


def _start_local_cluster(stack: ExitStack) -> Any:
    directory = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    stack.enter_context(dask.config.set({"temporary-directory": directory}))
    return stack.enter_context(
        distributed.LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=get_core_count(),
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Even without a dashboard the scheduler serves HTTP, by default on every interface.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )
    )


def _set_quiet_log_levels(stack: ExitStack) -> None:
    """The client's logger has its own level, so the level of its parent does not apply."""
    for logger in map(logging.getLogger, ("distributed", "distributed.client")):
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
