import csv
import errno
import io
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from lasso_cli.errors import DataError
from lasso_cli.io import format_csv_header, format_csv_rows, open_atomic
from tests.support import ROOT


def test_floats_round_trip():
    rng = np.random.default_rng(0)
    spread = rng.normal(size=50_000) * 10.0 ** rng.integers(-7, 18, 50_000)
    edges = np.concatenate([10.0 ** np.arange(-6, 18), 2.0 ** np.arange(-20, 60)])
    near = [np.nextafter(edges, 0), np.nextafter(edges, np.inf), [0.0, -0.0, 5e-324]]
    values = np.concatenate([spread, spread.round(2), edges, *near])
    assert list(map(float, format_csv_rows([values]).split())) == values.tolist()
    assert format_csv_rows([np.array([0.1, 221900.0])]) == b"0.1\n221900.0\n"


def test_rows_format_integers_floats_missing_values_and_text():
    columns = [
        ["007", "é"],
        np.array([1, -2]),
        np.array([np.nan, 2.0]),
        np.array(["", "x"], object),
    ]
    assert (
        format_csv_header(["a", "b,c"]) + format_csv_rows(columns)
        == 'a,"b,c"\n007,1,,\né,-2,2.0,x\n'.encode()
    )
    assert format_csv_rows([[], np.array([])]) == b""
    assert format_csv_rows([["", "a"]]) == b'""\na\n'


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, "'" + cell) for cell in ("=1+1", "+x", "-2+3", "@a", "\t=1", "\r=1", " =1")),
        *((cell, cell) for cell in ("-1.5e3", "+4", 'a "b", c', "a\nb", "a;=1", "a-b")),
        ("\x1b[31m\0", "\ufffd[31m\ufffd"),
    ],
)
def test_text_stays_text_in_a_spreadsheet(cell, expected):
    text = format_csv_rows([[cell], ["x"]]).decode()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [[expected, "x"]]


def test_file_is_created_only_when_complete(tmp_path):
    path = tmp_path / "new" / "out.csv"
    with open_atomic(path) as file:
        file.write(b"all")
        assert not path.exists()
    (typical := tmp_path / "typical").touch()
    assert (path.read_bytes(), path.stat().st_mode) == (b"all", typical.stat().st_mode)


@pytest.mark.parametrize(
    ("failure", "expected_error"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), DataError)],
)
def test_failed_write_keeps_the_old_file_and_deletes_the_temporary_file(
    tmp_path, failure, expected_error
):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(expected_error), open_atomic(path) as file:
        file.write(b"half")
        raise failure
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_writing_through_a_link_keeps_the_link_and_the_mode(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    with open_atomic(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_path_that_cannot_be_written_is_a_data_error(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file" / "out.csv"):
        with pytest.raises(DataError, match="Cannot write"), open_atomic(path):
            pass


@pytest.mark.skipif(os.name != "posix", reason="needs fsync of a directory")
def test_content_is_synced_before_the_rename_and_the_directory_after(tmp_path, monkeypatch):
    path = tmp_path / "out.csv"
    calls = []
    monkeypatch.setattr(os, "fsync", lambda file: calls.append((os.fstat(file), path.exists())))
    with open_atomic(path) as file:
        file.write(b"all")
    (file_status, exists_before), (directory_status, exists_after) = calls
    assert (file_status.st_size, exists_before) == (3, False)
    assert (directory_status.st_ino, exists_after) == (tmp_path.stat().st_ino, True)
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_deletes_the_temporary_files(tmp_path):
    program = (
        "import pathlib, signal\n"
        "from lasso_cli.io import open_atomic\n"
        "with open_atomic(pathlib.Path('a')), open_atomic(pathlib.Path('b')):\n"
        "    signal.raise_signal(signal.SIGTERM)\n"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    process = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment)
    assert (process.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [])
