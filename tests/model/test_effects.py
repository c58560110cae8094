from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.support import lasso, lasso_json, make_sales


def get_column_effects(model, column):
    table = model.effects()
    return table[table["column"] == column].set_index("value").effect


def test_effects_of_linear_log_model_equal_true_factors(sales):
    towns = sales.town.map({"Ash": 1, "Birch": 1.2, "Cedar": 0.9})
    sales["price"] = 1e5 * towns * 1.1**sales.rooms
    model = lasso_cli.fit(sales, features="rooms, town", log_target=True, lambda_=0)
    average = np.exp(np.log(towns).mean())
    assert get_column_effects(model, "town").to_dict() == approx(
        {"Ash": 1 / average, "Birch": 1.2 / average, "Cedar": 0.9 / average}
    )
    counts = model.effects().dropna().set_index("value").sales
    assert counts.to_dict() == sales.town.value_counts().to_dict()
    assert get_column_effects(model, "rooms").to_dict() == approx(
        {str(n): 1.1 ** (n - sales.rooms.median()) for n in range(1, 7)}
    )


def test_spline_effects_are_listed_at_knots_and_match_predictions(sales):
    model = lasso_cli.fit(sales, features="spline(area)", lambda_=10)
    effects = get_column_effects(model, "area")
    areas = [*effects.index.astype(float), sales.area.median()]
    prices = model.predict(pd.DataFrame({"area": areas})).prediction.to_numpy()
    assert len(effects) > 8 and effects.to_numpy() == approx(prices[:-1] - prices[-1])


@pytest.mark.parametrize("is_logged", [False, True])
def test_show_effects_agree_across_text_csv_and_json(is_logged):
    sales = make_sales().assign(state=np.resize(["poor", "good"], 300))
    sales["price"] *= np.where(sales.state == "good", 1.5, 1)
    term = 'rank = order(state, "poor", "good")'
    model = lasso_cli.fit(sales, add_features=term, expand=True, log_target=is_logged)
    model.save("model.json")
    stdout = lasso("show", "model.json", "--effects", "-o", "effects.csv").stdout
    effect = get_column_effects(model, "town")["Cedar"]
    assert (f"{effect - 1:+.1%}" if is_logged else f"{effect:+,.0f}") in stdout
    assert [*get_column_effects(model, "rank").index] == ["poor", "good"]
    assert get_column_effects(model, "date").index[0] == "2020-01"
    assert pd.read_csv("effects.csv").effect.tolist() == approx(model.effects().effect.tolist())
    assert lasso_json("show", "model.json", "--effects") == {
        "effects": model.effects().to_dict("records")
    }


def test_effects_are_rejected_for_path_and_empty_for_intercept_only_model(sales):
    lasso("path", "sales.csv", "-o", "path.json")
    assert "one penalty" in lasso("show", "path.json", "--effects", code=2).stderr
    lasso("fit", "sales.csv", "--features", "none", "-o", "model.json")
    assert lasso_json("show", "model.json", "--effects") == {"effects": []}


def test_interaction_only_column_is_reported(sales):
    sales["pool"] = sales.index % 4 == 0
    sales["price"] += 2e4 * sales.pool * sales.rooms
    lasso_cli.fit(sales, features="area, pairs(pool, rooms)").save("model.json")
    assert "but none in the typical one: rooms." in lasso("show", "model.json", "--effects").stdout


def test_logged_column_is_listed_in_raw_units(sales):
    sales["price"] = 900 * sales.area**0.7
    model = lasso_cli.fit(sales, features="log(area)", log_target=True, lambda_=0)
    effects = get_column_effects(model, "area")
    areas = effects.index.astype(float)
    assert {sales.area.min(), 1000, sales.area.max()} <= {*areas}
    assert effects.to_numpy() == approx((areas / sales.area.median()) ** 0.7, rel=1e-4)


def test_missing_cells_are_excluded_from_level_counts():
    sales = make_sales(1000)
    sales.loc[:8, "town"] = None
    counts = lasso_cli.fit(sales).effects().dropna().set_index("value").sales
    assert counts.to_dict() == sales.town.value_counts().to_dict()


def test_effect_curve_omits_values_where_log_is_undefined(sales):
    sales["lot"] = np.where(sales.index % 5, sales.index + 200, 0)
    sales["price"] *= (sales.lot + 100) ** 0.3
    model = lasso_cli.fit(sales, add_features="log(lot)", log_target=True, lambda_=0)
    effects = get_column_effects(model, "lot")
    assert "0" not in effects and effects[f"{sales.lot.median():g}"] == approx(1)
    model.save("model.json")
    lasso("predict", "model.json", "-", "--explain", "-o", "why.txt", stdin=sales[:1].to_csv())
    assert "lot = 0, with log(lot) taken as" in Path("why.txt").read_text(encoding="utf-8")


def test_equivalent_districts_have_equal_effects_and_interactions_are_reported():
    rng = np.random.default_rng(0)
    district = rng.integers(3, size=1_500)
    age = np.array([90, 60, 20])[district] + rng.uniform(-20, 20, 1_500)
    price = 2e5 * np.exp(-0.01 * age * (district == 2)) * rng.lognormal(0, 0.01, 1_500)
    sales = pd.DataFrame({"district": np.array([*"ABC"])[district], "age": age, "price": price})
    model = lasso_cli.fit(sales, expand=True, add_features="cat(district)*age")
    effects = get_column_effects(model, "district")
    assert effects["A"] == approx(effects["B"], rel=0.01)
    model.save("model.json")
    assert "may differ, by its district." in lasso("show", "model.json", "--effects").stdout


def test_sparse_tail_of_a_curve_is_marked_unusual(sales):
    sales["area"] = np.random.default_rng(0).lognormal(7, 1, len(sales)).round()
    sales["price"] = 900 * sales.area**0.7
    effects = lasso_cli.fit(sales, features="spline(area)", lambda_=10).effects()
    assert effects.query("unusual").value.astype(float).tolist() == [sales.area.max()]
