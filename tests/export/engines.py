"""Runs exported statements on in-memory databases."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd

DIALECTS = ("sqlite", "duckdb")
SQLITE_DEFAULT_LIMITS = {
    sqlite3.SQLITE_LIMIT_EXPR_DEPTH: 1_000,
    sqlite3.SQLITE_LIMIT_COLUMN: 2_000,
    sqlite3.SQLITE_LIMIT_FUNCTION_ARG: 127,
}


def quote_identifier(name):
    return '"' + name.replace('"', '""') + '"'


def run_statement(dialect, statement, frame, table="houses"):
    """Load `frame` as `table`, with its column types, and return the result of `statement`."""
    if dialect == "duckdb":
        with duckdb.connect(config={"threads": 1}) as connection:
            connection.register("frame", frame)
            connection.execute(f"CREATE TABLE {quote_identifier(table)} AS FROM frame")
            assert len(connection.extract_statements(statement)) == 1
            return connection.execute(statement).df()
    with closing(sqlite3.connect(":memory:")) as connection:
        for category, limit in SQLITE_DEFAULT_LIMITS.items():
            connection.setlimit(category, limit)
        frame.to_sql(table, connection, index=False)
        return pd.read_sql(statement, connection)


def assert_same_predictions(dialect, model, frame, **options):
    statement = model.export(dialect=dialect, table="houses", keep="none", **options)
    actual = run_statement(dialect, statement, frame)
    assert actual["unreadable_column"].dropna().tolist() == []
    options.pop("absent", None)
    expected = model.predict(frame, **options)["prediction"]
    np.testing.assert_allclose(actual["prediction"].astype(float), expected, rtol=1e-9)


def read_text_frame(path):
    """Every cell as text and every blank as "", as a database's CSV import may leave them."""
    return pd.read_csv(path, dtype=str, keep_default_na=False)
