import gzip
import socket
import sys
from operator import methodcaller

import pandas as pd
import pytest

from lasso_cli.errors import DataError
from lasso_cli.io import start_workers

pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

TEXT = "\ufeffid;town;price\r\n" + "".join(f'{i};"É\r\n{i % 7}";{i},5\r\n' for i in range(400))


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lasso_cli.io.cluster.get_core_count", lambda: 2)
        with start_workers("local") as cluster:
            yield cluster


def test_cluster_result_equals_thread_result(read_sources, set_block_size, cluster):
    set_block_size(4000)
    frame = pd.DataFrame({"id": [1], "town": ["Ash"], "price": [2.5]})
    sources = [TEXT, gzip.compress(TEXT.encode()), TEXT[1:].encode("cp1252"), frame]
    local, remote = read_sources(*sources), read_sources(*sources, workers=cluster)
    assert (remote.to_dict(), remote.files) == (local.to_dict(), local.files)


def test_client_connects_to_a_scheduler_address(read_sources, cluster):
    with start_workers(cluster.client.scheduler.address) as joined:
        assert read_sources(TEXT, workers=joined).get_numbers("id") == list(range(400))


def test_data_errors_propagate_without_logging(read_sources, cluster, capfd):
    with pytest.raises(DataError, match="line 802 has too few cells"):
        read_sources(TEXT + "1;2\n", workers=cluster)
    with pytest.raises(DataError, match="no column `nope`"):
        read_sources(TEXT, workers=cluster).get_numbers("nope")
    assert capfd.readouterr() == ("", "")


def test_the_cluster_listens_on_loopback_only(cluster):
    client_process = psutil.Process()
    sockets = [
        s
        for process in (client_process, *client_process.children())
        for s in process.net_connections()
    ]
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


def test_result_is_unchanged_after_a_worker_is_killed(read_sources, set_block_size, cluster):
    set_block_size(600)
    results = read_sources(TEXT, workers=cluster).map_chunks(
        methodcaller("get_numbers", "price"), ""
    )
    prices = list(next(results))
    psutil.Process(cluster.client.cluster.workers[0].pid).kill()
    prices += [price for part in results for price in part]
    assert prices == [i + 0.5 for i in range(400)]


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("lasso_cli.io.cluster.CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(DataError, match="No Dask scheduler answers"), start_workers(address):
            pass


def test_missing_dask_error_names_the_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(DataError, match="needs Dask"), start_workers("local"):
        pass


def test_worker_with_other_source_code_is_rejected(read_sources, cluster, monkeypatch):
    monkeypatch.setattr("lasso_cli.io.cluster._hash_package_source", lambda: "another hash")
    with pytest.raises(DataError, match="different lasso-cli code"):
        read_sources(TEXT, workers=cluster)


def test_worker_with_another_installed_version_is_rejected_on_connection(cluster, monkeypatch):
    versions = {
        "client": {"packages": {"lasso-cli": "2.0"}},
        "workers": {"worker": {"packages": {"lasso-cli": "1.0"}}},
    }
    monkeypatch.setattr("distributed.Client.get_versions", lambda self, packages: versions)
    address = cluster.client.scheduler.address
    with pytest.raises(DataError, match=r"worker has lasso-cli 1\.0"), start_workers(address):
        pass
