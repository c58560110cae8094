"""Chunks, threads, files, clusters and the width of a design do not change the answer."""

import os
import signal
from pathlib import Path

import distributed
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import LimitError, memory
from lasso_cli.io import delimited
from lasso_cli.options.jobs import FitOptions
from lasso_cli.solver import working_set
from lasso_cli.solver.problem import Objective
from lasso_cli.workflows.fit import fit_model
from tests.oracle import compute_optimality
from tests.support import lasso, list_coefficients, make_sales


def assert_models_equal(model, expected):
    assert model.coefficients == approx(expected.coefficients, rel=1e-9, abs=0)
    assert model.trace.errors == approx(expected.trace.errors, rel=1e-9)
    assert model.scores["cv"] == approx(expected.scores["cv"], rel=1e-9)


@pytest.fixture
def partition_files():
    sales = make_sales(2400)
    sales.loc[::50, "price"] = np.nan
    sales.to_csv("all.csv", index=False)
    for i in range(8):
        sales[300 * i : 300 * (i + 1)].to_csv(f"{i}.csv", index=False)
    return [f"{i}.csv" for i in range(8)]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "options", [{}, {"group_by": "area"}, {"where": "date > '2021-11-10'", "cv": 3}]
)
def test_model_is_independent_of_blocks_threads_and_files(
    partition_files, options, threads, monkeypatch
):
    expected = lasso_cli.fit("all.csv", **options)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2_000)
    monkeypatch.setattr("lasso_cli.selection.training_set.MIN_PARALLEL_WIDTH", 0)
    monkeypatch.setattr("lasso_cli.threads.MAX_THREADS", threads)
    assert_models_equal(lasso_cli.fit("all.csv", **options), expected)
    assert_models_equal(lasso_cli.fit(partition_files, **options), expected)


@pytest.mark.parametrize(("column", "value"), [("rooms", 2.5), ("town", "Elm"), ("area", "?")])
def test_model_is_independent_of_position_of_anomalous_cell(column, value, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2_000)
    sales = make_sales(600).assign(fold=np.arange(600) % 3).astype(object)
    sales.loc[0, column] = value
    sales.to_csv("early.csv", index=False)
    sales[::-1].to_csv("late.csv", index=False)
    assert_models_equal(
        *(lasso_cli.fit(file, fold_column="fold") for file in ("late.csv", "early.csv"))
    )


def test_cluster_gives_same_model_and_prices_after_worker_is_killed(partition_files):
    expected = lasso_cli.fit("all.csv")
    expected.save("model.json")
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        address, worker_pids = cluster.scheduler_address, [cluster.workers[0].pid]
        assert_models_equal(lasso_cli.fit(partition_files, scheduler=address), expected)
        remote = lasso("predict", "model.json", *partition_files, "--scheduler", address)
        assert remote.stdout == lasso("predict", "model.json", *partition_files).stdout

        def kill_worker(label, fraction):
            if fraction and worker_pids:
                os.kill(worker_pids.pop(), signal.SIGKILL)

        assert_models_equal(
            fit_model(partition_files, FitOptions.from_values({"scheduler": address}), kill_worker),
            expected,
        )
        assert not worker_pids


def test_wide_design_is_cross_validated_and_optimal():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 50))).add_prefix("x")
    price = 20 + 3 * frame.x0 * frame.x1 + rng.normal(size=120) / 3
    model = lasso_cli.fit(frame.assign(price=price), features=f"pairs({', '.join(frame)})", cv=4)
    first, second = np.triu_indices(50, 1)
    x = frame.to_numpy()[:, first] * frame.to_numpy()[:, second]
    assert model.coefficients["x0*x1"] == approx(3, abs=0.3)
    assert (
        compute_optimality(
            x, price, None, Objective(), model.lambda_, model.intercept, list_coefficients(model)
        )[0]
        < 1e-7
    )


def test_memory_limit_error_names_widest_term(sales, monkeypatch):
    monkeypatch.setattr(memory, "get_memory_limit", lambda: 1e6)
    with pytest.raises(LimitError, match="300 of them from `id`"):
        lasso_cli.fit(sales, features="area, cat(id)")


def test_excess_columns_are_rejected_before_allocation(sales):
    with pytest.raises(LimitError, match="more than 250,000 columns"):
        lasso_cli.fit(sales, features="cat(id)*cat(area)*cat(date)")


def test_excess_working_set_size_is_rejected(sales, monkeypatch):
    monkeypatch.setattr(working_set, "MAX_WORKING_SET_SIZE", 300)
    with pytest.raises(LimitError, match="Raise the penalty"):
        lasso_cli.fit(sales, features="cat(id), cat(area)", l1_ratio=0, lambda_=1)


def test_interrupted_output_preserves_existing_file(partition_files, monkeypatch):
    lasso("fit", "all.csv", "-o", "model.json")
    Path("prices.csv").write_text("before")
    before, calls = sorted(Path().iterdir()), iter(range(5))

    def raise_interrupt(*_):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return b"row\n"

    monkeypatch.setattr("lasso_cli.io.table_files.format_csv_rows", raise_interrupt)
    lasso("predict", "model.json", *partition_files, "-o", "prices.csv", code=1)
    assert Path("prices.csv").read_text() == "before" and sorted(Path().iterdir()) == before
