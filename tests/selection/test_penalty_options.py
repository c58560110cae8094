"""A list of L1 ratios, infinite penalty factors, and the two cross-validated penalties."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.support import lasso, lasso_json, make_sales

L1_RATIOS = [0.05, 0.5, 1]


def make_regression(true_coefficients):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 30)) + rng.normal(size=(60, 1))).add_prefix("x")
    return frame.assign(y=frame.to_numpy() @ true_coefficients + rng.normal(size=60))


@pytest.mark.parametrize(
    ("true_coefficients", "expected_ratio"),
    [(np.eye(30)[0] * 5, 1), (np.full(30, 0.2), 0.05)],
    ids=["sparse", "dense"],
)
@pytest.mark.parametrize("fit", [lasso_cli.fit, lasso_cli.path])
def test_l1_ratio_list_selects_least_cv_error(fit, true_coefficients, expected_ratio):
    frame, options = make_regression(true_coefficients), {"target": "y", "n_lambdas": 20}
    models = {ratio: fit(frame, l1_ratio=ratio, cv=10, **options) for ratio in L1_RATIOS}
    assert min(models, key=lambda ratio: models[ratio].scores["cv"]["mse"]) == expected_ratio
    model = fit(frame, l1_ratio=L1_RATIOS, **options)
    assert model.options["l1_ratio"] == expected_ratio
    assert model.coefficients == models[expected_ratio].coefficients


def test_l1_ratio_list_is_cross_validated_at_one_lambda():
    make_regression(np.full(30, 0.2)).to_csv("data.csv", index=False)
    arguments = ["data.csv", "--target", "y", "--lambda", 0.5, "--l1-ratio", "1,0"]
    lasso("fit", *arguments, "-o", "model.json")
    assert "L1 ratio: 0.0, chosen from 1.0, 0.0" in lasso("show", "model.json").stdout


@pytest.mark.parametrize("options", [{"lambda_": 10}, {"lambda_": 10, "solver": "cyclic"}, {}])
def test_infinite_penalty_factor_excludes_term(sales, options):
    model = lasso_cli.fit(sales, penalty_factor={"area": np.inf, "town": "inf"}, **options)
    kept_terms = [name for name, value in model.coefficients.items() if value]
    assert kept_terms and set(kept_terms) <= {"date", "rooms"}
    model.save("model.json")
    assert lasso_cli.load("model.json").coefficients == model.coefficients
    if options:
        expected = lasso_cli.fit(sales, exclude="area,town", **options)
        assert model.predict(sales).prediction.tolist() == approx(
            expected.predict(sales).prediction.tolist()
        )


def test_infinite_penalty_factor_excludes_curves_and_products():
    sales = make_sales(200)
    model = lasso_cli.fit(sales, expand=True, penalty_factor="area=inf")
    assert model.predict(sales.assign(area=700)).prediction.equals(model.predict(sales).prediction)


def test_cross_validated_path_prints_min_and_1se_penalties(sales):
    stdout = lasso("path", "sales.csv", "--cv", 5).stdout
    for rule in "min", "1se":
        index = lasso_json("path", "sales.csv", "--cv", 5, "--select", rule)["choice"]["index"]
        [line] = [line for line in stdout.splitlines() if line.startswith(f"{rule}: lambda")]
        assert f"at index {index}," in line
    assert "1se" not in lasso("path", "sales.csv").stdout
