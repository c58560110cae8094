"""Columns that were computed from the target."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.column_support import fit_textbook, get_diagnostic, get_roles

LEAKS = {
    "euros": lambda s: (s.price * 0.9137).round(),
    "logged": lambda s: np.log(s.price).round(3),
    "band": lambda s: s.price // 100_000,
    "tier": lambda s: pd.qcut(s.price, 3, [*"CAB"]).astype(str),
    "dear": lambda s: s.price > 500_000,
    "psm_band": lambda s: s.price / s.area // 50,
    "rate": lambda s: (s.price / s.area).round(),
    "fee": lambda s: (s.price * 0.02).where(s.rooms > 3),
    "gain": lambda s: s.price - s.area,
}


def list_leaks(model):
    return [name for name, role in get_roles(model).items() if role == "leak"]


def add_cell_noise(values, share):
    """Multiply that share of the values by noise, as stale or mistyped cells are."""
    rng = np.random.default_rng(2)
    return values.mask(rng.random(len(values)) < share, values * rng.lognormal(0, 0.3, len(values)))


@pytest.mark.parametrize("name", LEAKS)
def test_leak_is_excluded_and_reported(sales, name):
    model = fit_textbook(sales.assign(**{name: LEAKS[name](sales)}))
    assert get_diagnostic(model, "leak_excluded").columns == (name,)
    assert model.coefficients == approx(fit_textbook(sales).coefficients)


@pytest.mark.parametrize("share", [0.08, 0.15])
@pytest.mark.parametrize("name", ["euros", "rate", "gain"])
def test_leak_is_found_although_cells_disagree(sales, name, share):
    sales["c1"] = add_cell_noise(LEAKS[name](sales), share)
    assert list_leaks(fit_textbook(sales)) == ["c1"]


def test_price_per_area_in_another_unit_and_rounded_is_a_leak(sales):
    sales["c1"] = (sales.price / sales.area * 10.764).round(-1)
    assert list_leaks(fit_textbook(sales)) == ["c1"]


def test_price_per_area_in_whole_units_is_a_leak_although_it_is_small(sales):
    sales["area"] *= 5  # the rate is about 40, so rounding changes it by up to 1.3%
    sales["c1"] = (sales.price / sales.area).round()
    assert list_leaks(fit_textbook(sales)) == ["c1"]


@pytest.mark.parametrize("share", [0, 0.08])
@pytest.mark.parametrize("other_count", [0, 60])
def test_target_plus_several_columns_is_a_leak(sales, share, other_count):
    rng = np.random.default_rng(1)
    sales[["tax", "fee", "works"]] = rng.integers(100, 30_000, (300, 3))
    sales["fee"] = sales.fee.where(sales.index % 3 > 0)
    total = sales.price + sales.tax + sales.fee.fillna(0) + sales.works
    others = pd.DataFrame(rng.integers(100, size=(300, other_count))).add_prefix("x")
    model = fit_textbook(sales.assign(total=add_cell_noise(total, share)).join(others))
    assert list_leaks(model) == ["total"]


def test_ratio_to_another_price_is_a_leak(sales):
    asked = (sales.price * np.random.default_rng(0).lognormal(0, 0.1, 300)).round(-3)
    ratio = sales.assign(list_price=asked, pct=(100 * sales.price / asked).round(1))
    change = sales.assign(earlier=asked, change=100 * (sales.price / asked - 1))
    assert list_leaks(fit_textbook(ratio)) == ["pct"]
    assert list_leaks(fit_textbook(change)) == ["change"]


@pytest.mark.parametrize("option", ["exclude", "row_weights", "group_by", "add_features"])
def test_leak_is_found_whatever_the_role_of_its_partner(sales, option):
    sales = sales.rename(columns={"area": "a"}).assign(b=(sales.price / sales.area).round(2))
    assert list_leaks(fit_textbook(sales, **{option: "a"})) == ["b"]


def test_requested_leak_is_kept_with_a_warning(sales):
    model = fit_textbook(sales.assign(rate=sales.price / sales.area), features="area, rate")
    assert model.design.names == ["area", "rate"]
    assert get_diagnostic(model, "leak_kept").columns == ("rate",)


@pytest.mark.parametrize("noise", [0.015, 0.03, 0.1])
def test_assessment_is_kept_with_a_warning(sales, noise):
    ratios = 0.35 * np.random.default_rng(0).lognormal(0, noise, 300)
    model = fit_textbook(sales.assign(roll_2016=(sales.price * ratios).round(-2)))
    assert model.coefficients["roll_2016"] > 0
    assert get_diagnostic(model, "tracks_target").columns == ("roll_2016",)


def test_classes_that_do_not_overlap_are_not_price_bands(sales):
    sales["stars"] = sales.rooms.clip(2, 5)
    noise = np.random.default_rng(0).lognormal(0, 0.03, 300)
    for price in 1e5 * sales.stars * noise, 100 * sales.stars * sales.area * noise:
        assert list_leaks(fit_textbook(sales.assign(price=price))) == []


def test_only_feature_of_an_exact_exercise_is_kept():
    line = pd.DataFrame({"x": np.arange(1.0, 51), "y": np.arange(1.0, 51) * 2})
    assert fit_textbook(line, target="y").design.names == ["x"]
