import pytest

import lasso_cli
from tests.support import TEST, TRAIN, make_sales


@pytest.fixture(autouse=True)
def _isolate_directory_and_terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def sales(tmp_path):
    """300 synthetic sales, also saved as sales.csv."""
    frame = make_sales()
    frame.to_csv(tmp_path / "sales.csv", index=False)
    return frame


@pytest.fixture(scope="session")
def kc_expanded():
    """An expanded model of the King County data."""
    return lasso_cli.fit(TRAIN, expand=True, test=TEST)
