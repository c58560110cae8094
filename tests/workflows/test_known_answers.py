"""Closed forms on an orthogonal design, and glmnet's answers on the King County sales."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.support import ORTHOGONAL, TRAIN, list_coefficients, load_reference

GLMNET = load_reference("glmnet")


def fit_model(frame=ORTHOGONAL, **options):
    return lasso_cli.fit(frame, target="y", **options)


def expect_exact(values):
    """Relative to each entry, so a zero must be a zero."""
    return approx(values, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("i", "penalty", "expected"),
    [(3, 0, [3, 1]), (2, 0.5, [2.5, 0.5]), (1, 1, [2, 0]), (0, 3, [0, 0])],
)
def test_orthogonal_columns_are_soft_thresholded(i, penalty, expected):
    model = fit_model(lambda_=penalty)
    assert (list_coefficients(model), model.intercept) == (expect_exact(expected), approx(10))
    path = lasso_cli.path(ORTHOGONAL, target="y", lambda_=[0, 0.5, 1, 3])
    assert path.build_coefficient_matrix()[i].tolist() == expect_exact(expected)


@pytest.mark.parametrize(
    ("frame", "options", "expected"),
    [
        (ORTHOGONAL, {"lambda_": None, "l1_penalty": 8}, [2, 0]),
        (ORTHOGONAL.drop(columns="x2"), {}, [2]),
        (ORTHOGONAL.assign(y=[6, 10, 10, 14]), {}, [1, 1]),
        (ORTHOGONAL.assign(x1=ORTHOGONAL.x1 + 1e9), {}, [2, 0]),
        (ORTHOGONAL, {"l1_ratio": 0.5}, [2.5 / (1 + 0.5 / 10**0.5), 0.5 / (1 + 0.5 / 10**0.5)]),
        (ORTHOGONAL, {"penalty_factor": {"x2": 0}}, [2, 1]),
        (ORTHOGONAL, {"negative": "x1", "lambda_": 0.5}, [0, 0.5]),
        (ORTHOGONAL, {"relax": True}, [3, 0]),
        (ORTHOGONAL, {"ddof": 1}, [3 - (4 / 3) ** 0.5, 0]),
        (ORTHOGONAL, {"normalize": "l2-centered"}, [1, 0]),
        (ORTHOGONAL.assign(x1=2 * ORTHOGONAL.x1), {"normalize": "none"}, [1.25, 0]),
        (ORTHOGONAL.assign(x2=1), {"no_intercept": True}, [2, 9]),
    ],
)
@pytest.mark.parametrize("solver", ["exact", "cyclic"])
def test_options_match_closed_forms(frame, options, expected, solver):
    assert list_coefficients(
        fit_model(frame, solver=solver, **{"lambda_": 1} | options)
    ) == expect_exact(expected)


@pytest.mark.parametrize("unit", [1e6, 1e-9])
def test_fit_is_equivariant_to_target_scale(unit):
    model = fit_model(ORTHOGONAL.assign(y=ORTHOGONAL.y * unit), lambda_=0.5 * unit)
    assert list_coefficients(model) == expect_exact([2.5 * unit, 0.5 * unit])
    assert model.chosen.certificate.converged


@pytest.mark.parametrize("value", [0, 1, 0.1])
def test_constant_column_has_no_effect_under_uneven_weights(value):
    weighted = ORTHOGONAL.assign(w=[0.3, 1.7, 2.9, 0.1])
    without, with_constant = (
        fit_model(f, lambda_=0.2, row_weights="w") for f in (weighted, weighted.assign(c=value))
    )
    assert list_coefficients(with_constant) == expect_exact([*list_coefficients(without), 0])


def test_duplicate_column_gets_zero_coefficient():
    assert list_coefficients(
        fit_model(ORTHOGONAL.assign(copy=ORTHOGONAL.x1), lambda_=1)
    ) == expect_exact([2, 0, 0])


def test_constant_target_gives_intercept_only():
    model = fit_model(ORTHOGONAL.assign(y=0.1))
    assert (list_coefficients(model), model.intercept) == ([0, 0], 0.1)


def test_constant_target_in_training_fold_is_handled():
    frame = ORTHOGONAL.assign(y=[5, 5, 5, 9], fold=[0, 0, 0, 1])
    path = lasso_cli.path(frame, target="y", fold_column="fold", lambda_=[0.1])
    assert path.scores["cv"]["mse"] == approx(16)  # each fold predicts the other's constant


def test_row_with_missing_target_is_excluded_and_counted():
    frame = pd.concat([ORTHOGONAL[:2], ORTHOGONAL[:1].assign(y=np.nan), ORTHOGONAL[2:]]).assign(
        w=[1, 2, 9, 3, 4]
    )
    model, deleted = (
        fit_model(frame, row_weights="w", cv=2),
        fit_model(frame.dropna(), row_weights="w", cv=2),
    )
    assert (model.chosen, model.rows.read, model.rows.used) == (deleted.chosen, 5, 4)
    assert "1 with no y" in model.notes[0]


def test_log_target_gives_geometric_mean_and_smearing_gives_mean():
    frame = pd.DataFrame({"price": [100, 400]})
    model = lasso_cli.fit(frame, features="none", log_target=True)
    assert model.predict(frame).prediction.tolist() == approx([200, 200])
    assert model.predict(frame, mean=True).prediction.tolist() == approx([250, 250])


@pytest.fixture(scope="module")
def king_county():
    frame = pd.read_csv(TRAIN)
    return frame.assign(fold=frame.index % 10, w=1 + frame.index % 3)


def expect_glmnet(values):
    return approx(values, rel=1e-6, abs=0)


def assert_cv_curve_matches(path, expected, frame, **options):
    assert path.trace.errors == expect_glmnet(expected["mse"])
    assert path.trace.standard_errors == expect_glmnet(expected["se"])
    assert path.lambda_ == expect_glmnet(expected["lambda_min"])
    assert lasso_cli.fit(frame, select="1se", **options).lambda_ == expect_glmnet(
        expected["lambda_1se"]
    )


def test_path_and_cross_validation_match_glmnet(king_county):
    options = {"features": GLMNET["features"], "fold_column": "fold"}
    path = lasso_cli.path(king_county, **options)
    assert path.fits[0].lambda_ == expect_glmnet(GLMNET["lambda_max"])
    assert path.trace.lambdas == expect_glmnet(GLMNET["cv"]["lambda"])
    for entry in GLMNET["path"]:
        actual = [
            path.fits[entry["index"]].intercept,
            *path.build_coefficient_matrix()[entry["index"]],
        ]
        assert actual == expect_glmnet(list(entry["coefficients"].values()))
    assert_cv_curve_matches(path, GLMNET["cv"], king_county, **options)


def test_weighted_cross_validation_matches_glmnet(king_county):
    options = {"features": GLMNET["features"], "fold_column": "fold", "row_weights": "w"}
    options["lambda_"] = GLMNET["cv"]["lambda"]
    assert_cv_curve_matches(
        lasso_cli.path(king_county, **options), GLMNET["weighted_cv"], king_county, **options
    )


PENALTY_OPTIONS = {
    "lasso": {},
    "row_weights": {"row_weights": "w"},
    "l1_ratio_0.5": {"l1_ratio": 0.5},
    "penalty_factor_bedrooms_0_grade_2": {"penalty_factor": ["bedrooms=0", "GRADE=2"]},
    "positive_bedrooms_yr_built": {"positive": "bedrooms, yr_built"},
}


@pytest.mark.parametrize("case", GLMNET["at_lambda_5000"])
def test_penalty_options_match_glmnet(king_county, case):
    model = lasso_cli.fit(
        king_county, features=GLMNET["features"], lambda_=5000, **PENALTY_OPTIONS[case]
    )
    assert {"intercept": model.intercept} | model.coefficients == expect_glmnet(
        GLMNET["at_lambda_5000"][case]
    )
