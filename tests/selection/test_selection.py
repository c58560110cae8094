import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli.io import read_table, start_workers
from lasso_cli.options.jobs import FitOptions
from lasso_cli.selection import moments, search
from lasso_cli.selection.folds import create_splitter, get_fold_key
from lasso_cli.solver.moments import Rows
from lasso_cli.solver.problem import Objective
from lasso_cli.workflows.preparation import prepare_data
from tests.oracle import compute_optimality, make_random_objective
from tests.support import list_coefficients, make_sales

NAMES = list("abcde")


def make_regression(seed, n=48):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 5)) + rng.normal(size=(n, 1)) + 1, columns=NAMES)
    return frame.assign(
        price=20 + 3 * frame.a - frame.b + rng.normal(size=n), fold=rng.permutation(n) % 4
    )


def assign_folds(frame, **given):
    """Return each row's fold and the splits, as a fit that is not robust assigns them."""
    options = FitOptions.from_values(given)
    with start_workers() as workers:
        table = read_table([frame], options, workers)
        key = get_fold_key(options, table)
        statistics = prepare_data(table, options, fold_key=key).statistics
    splitter = create_splitter(options, key, statistics, None)
    folds = splitter.assign_folds(statistics.sample, statistics.sample_ranks)
    return folds, splitter.list_splits()


def convert_to_options(objective: Objective):
    signs, factors = np.zeros(5) + objective.signs, np.zeros(5) + objective.factors
    return {
        "features": NAMES,
        "normalize": objective.normalize,
        "ddof": objective.ddof,
        "no_intercept": not objective.intercept,
        "l1_ratio": objective.l1_ratio,
        "penalty_factor": dict(zip(NAMES, factors, strict=True)),
        "positive": [n for n, s in zip(NAMES, signs, strict=True) if s > 0] or None,
        "negative": [n for n, s in zip(NAMES, signs, strict=True) if s < 0] or None,
    }


@pytest.mark.parametrize("seed", range(40))
def test_cv_from_moments_equals_refitting_each_fold(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    if seed % 4 == 3:
        monkeypatch.setattr(moments, "choose_summary_type", lambda *_: Rows)
    objective, relax = make_random_objective(rng, 5), seed % 3 == 0
    frame = make_regression(seed).assign(w=rng.uniform(1, 3, 48) if seed % 2 else 1.0)
    options = convert_to_options(objective) | {"row_weights": "w", "relax": relax}
    fold_scheme = [
        {"fold_column": "fold"},
        {"cv": 3},
        {"group_by": "fold", "cv": 2},
        {"time_split": "fold"},
    ][seed // 10]
    model = lasso_cli.fit(frame, lambda_=0.05, **options, **fold_scheme)
    if not relax:
        kkt, _ = compute_optimality(
            frame[NAMES],
            frame.price,
            frame.w.to_numpy(),
            objective,
            0.05,
            model.intercept,
            list_coefficients(model),
        )
        assert kkt <= 1e-7

    folds, splits = assign_folds(frame, **fold_scheme)
    errors, weights = [], []
    for train, test in splits:
        training, held_out = frame[np.isin(folds, train)], frame[folds == test]
        penalty, fold_options = 0.05, dict(options)
        if objective.normalize.startswith("l2"):  # keep the full data's penalty per row
            growth = frame.w.sum() / training.w.sum()
            l1, l2 = objective.l1_ratio * growth**0.5, (1 - objective.l1_ratio) * growth
            penalty, fold_options["l1_ratio"] = penalty * (l1 + l2), l1 / (l1 + l2)
        refit = lasso_cli.fit(training, lambda_=penalty, **fold_options)
        errors.append(
            np.average(
                (held_out.price - refit.predict(held_out).prediction) ** 2, weights=held_out.w
            )
        )
        weights.append(held_out.w.sum())
    mse = np.average(errors, weights=weights)
    se = np.sqrt(np.average((errors - mse) ** 2, weights=weights) / (len(errors) - 1))
    assert (model.scores["cv"]["mse"], model.scores["cv"]["se"]) == approx((mse, se), rel=1e-7)


def test_row_weight_of_two_equals_duplicated_row():
    frame = make_regression(0).assign(w=[2] + [1] * 47)
    weighted = lasso_cli.path(frame, features=NAMES, row_weights="w", fold_column="fold")
    repeated = lasso_cli.path(pd.concat([frame, frame[:1]]), features=NAMES, fold_column="fold")
    assert weighted.trace.lambdas == approx(repeated.trace.lambdas)
    assert weighted.trace.errors == approx(repeated.trace.errors)
    np.testing.assert_allclose(
        weighted.build_coefficient_matrix(), repeated.build_coefficient_matrix(), rtol=1e-8
    )


def test_medians_knots_and_time_splits_treat_weights_as_repeats():
    frame = make_regression(0).assign(w=1 + np.arange(48) % 5, when=np.arange(48))
    frame.loc[:4, "a"] = np.nan
    options = {"features": "a, spline(b)", "time_split": "when", "cv": 3}
    weighted = lasso_cli.fit(frame, row_weights="w", **options)
    repeated = lasso_cli.fit(frame.loc[frame.index.repeat(frame.w)], **options)
    assert weighted.coefficients == approx(repeated.coefficients)
    assert weighted.trace.errors == approx(repeated.trace.errors)


def test_extreme_value_in_test_fold_does_not_affect_fold_model(monkeypatch):
    frame, paths, solve = make_regression(0), [], search.solve_path
    frame.loc[frame.fold.idxmin(), "a"] = 1e14
    monkeypatch.setattr(search, "solve_path", lambda *args: paths.append(solve(*args)) or paths[-1])
    lasso_cli.fit(frame, features=NAMES, lambda_=0.05, fold_column="fold")
    without = lasso_cli.fit(frame[frame.fold > 0], features=NAMES, lambda_=0.05)
    assert paths[1].coefficients[0].tolist() == approx(list_coefficients(without), rel=1e-10)


def test_min_and_1se_rules_select_expected_indices():
    errors = np.array([12, 10.5, 10])
    assert (search.find_best_index(errors), search.find_best_index(errors, np.ones(3))) == (2, 1)


@pytest.mark.parametrize(("rule", "cost"), [("aic", 2), ("bic", np.log(48))])
def test_information_criteria_match_formula(rule, cost):
    frame = make_regression(1).drop(columns="fold")
    fits = lasso_cli.path(frame).fits
    values = [
        48 * np.log(fit.scores["train"]["rss"] / 48) + cost * (fit.nonzero_count + 1)
        for fit in fits
    ]
    model = lasso_cli.fit(frame, robust=False, select=rule, lambda_ratio=1e-4)
    assert model.lambda_ == fits[np.argmin(values)].lambda_
    assert "cv" not in model.scores


def test_max_features_selects_best_model_within_limit():
    frame = make_regression(2)
    fits = lasso_cli.path(frame, fold_column="fold").fits
    best = min(
        (fit for fit in fits if fit.nonzero_count <= 1), key=lambda fit: fit.scores["cv"]["mse"]
    )
    assert (
        lasso_cli.fit(frame, robust=False, fold_column="fold", max_features=1).lambda_
        == best.lambda_
    )


def test_validation_set_selects_penalty_and_test_set_does_not(sales):
    other = make_sales(80, seed=1)
    other.to_csv("valid.csv", index=False)
    other.assign(price=1e6).to_csv("test.csv", index=False)
    rss = [
        ((other.price - column) ** 2).sum()
        for _, column in lasso_cli.path(sales).predict(other).filter(like="prediction").items()
    ]
    for extra in {}, {"test": "test.csv"}:
        model = lasso_cli.fit(sales, robust=False, valid="valid.csv", lambda_ratio=1e-4, **extra)
        assert (model.choice.index, model.scores["valid"]["rss"]) == (
            np.argmin(rss),
            approx(min(rss)),
        )


def test_grid_is_extended_when_minimum_is_at_its_end():
    frame = (
        make_regression(0)
        .drop(columns="fold")
        .assign(price=lambda f: 50 + f.a - 2 * f.b + f.c + f.d + f.e)
    )
    model = lasso_cli.fit(frame, robust=False)
    assert model.lambda_ / model.trace.lambdas[0] == approx(1e-6, rel=0.1)
    assert len(lasso_cli.fit(frame, robust=False, lambda_ratio=1e-4).trace.lambdas) == 100


def test_random_folds_are_balanced_and_seeded(sales):
    first, again, other = (assign_folds(sales, cv=7, seed=seed)[0] for seed in (1, 1, 2))
    assert np.ptp(np.bincount(first)) <= 1
    assert (first == again).all() and (first != other).mean() > 0.5


@pytest.mark.parametrize("format_id", [int, "house {}".format])
def test_group_by_keeps_repeat_sales_in_one_fold(sales, format_id):
    sales["house"] = [format_id(i) for i in np.arange(300) % 70]
    folds, _ = assign_folds(sales, group_by="house")
    assert (pd.Series(folds).groupby(sales.house).nunique() == 1).all()
    assert len(set(folds)) == 10


def test_time_split_trains_on_earlier_dates_only(sales):
    sales["date"] = sales.date.str[:7] + "-01"  # a dozen sales on each date
    folds, splits = assign_folds(sales, time_split="date", cv=5)
    assert len(splits) == 5
    for train, test in splits:
        assert sales.date[np.isin(folds, train)].max() < sales.date[folds == test].min()


def test_normalized_uniform_weights_do_not_change_bic_selection():
    frame = make_regression(1).drop(columns="fold")
    weighted = lasso_cli.fit(frame.assign(w=1 / 48), row_weights="w", select="bic")
    assert list_coefficients(weighted) == approx(
        list_coefficients(lasso_cli.fit(frame, select="bic"))
    )


@pytest.mark.parametrize("format_id", [int, "house {}".format])
def test_repeated_ids_are_reported_without_group_by(sales, format_id):
    sales["id"] = [format_id(i) for i in np.arange(300) % 100]
    assert "67% of the rows repeat an earlier id" in lasso_cli.fit(sales).notes[0]
    assert "repeat" not in " ".join(lasso_cli.fit(sales, group_by="id").notes)


def test_duplicate_rows_are_reported_unless_the_folds_group_them(sales):
    sales = sales.drop(columns="id").assign(floors=sales.area % 3, baths=sales.area % 4)
    assert "repeat" not in " ".join(lasso_cli.fit(sales, robust=False).notes)
    duplicated = pd.concat([sales, sales[:25]])
    assert "earlier one: 25 of 325" in lasso_cli.fit(duplicated, robust=False).notes[0]
    assert "repeat" not in " ".join(lasso_cli.fit(duplicated).notes)


def test_where_filters_by_modulo(sales):
    model = lasso_cli.fit(sales, where="mod(id, 7) > 0")
    assert model.rows.used == (sales.id.astype(int) % 7 > 0).sum()


def test_unpenalized_levels_are_centered_and_absent_level_gets_average(sales):
    sales = sales.assign(fold=sales.index % 3)
    sales.loc[0, "town"] = "Elm"
    options = {"features": "area, cat(town)", "penalty_factor": "town=0", "lambda_": 500}
    model = lasso_cli.fit(sales, fold_column="fold", **options)
    assert sales.town.map(lambda town: model.coefficients[f"town={town}"]).mean() == approx(
        0, abs=1e-6
    )
    expected_rss = sum(
        lasso_cli.fit(sales[sales.fold != k], **options).evaluate(sales[sales.fold == k])["rss"]
        for k in range(3)
    )
    assert model.scores["cv"]["rss"] == approx(expected_rss)


@pytest.mark.parametrize(("years", "remedy"), [(2, "opposite --where"), (4, "Lower --cv to 3.")])
def test_too_few_periods_error_names_remedy(sales, years, remedy):
    with pytest.raises(lasso_cli.DataError, match=remedy):
        lasso_cli.fit(sales.assign(year=2018 + sales.index % years), time_split="year", cv=5)
