from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import DataError, OptionError
from tests.support import TEST, TRAIN, lasso, lasso_csv, make_sales


@pytest.fixture
def model(sales):
    return lasso_cli.fit(sales)


def test_prediction_equals_intercept_plus_weighted_terms(sales):
    model = lasso_cli.fit(sales, features="log(area), r2 = rooms^2, town", lambda_=100)
    c = model.coefficients
    expected = model.intercept + c["log(area)"] * np.log(sales.area) + c["r2"] * sales.rooms**2
    expected += [c[f"town={town}"] for town in sales.town]
    assert model.predict(sales).prediction.tolist() == approx(expected.tolist(), rel=1e-12)


def test_prediction_is_independent_of_column_order_and_other_rows(sales, model):
    prices = model.predict(sales).prediction
    changed = (
        sales.iloc[:, ::-1].assign(extra="x", town=sales.town.str.upper()).rename(columns=str.title)
    )
    assert model.predict(changed).prediction.tolist() == prices.tolist()
    assert model.predict(sales[7:8]).prediction.to_dict() == {7: approx(prices[7])}


def test_missing_column_is_named_in_error(sales, model):
    with pytest.raises(DataError, match=r"needs `area`.*Did you mean `areas`"):
        model.predict(sales.rename(columns={"area": "areas"}))


def test_columns_with_zero_coefficients_may_be_absent(sales):
    sales["porch"] = np.resize(["open", "closed", "none"], len(sales))
    features = "area, rooms/area, date, month(date), porch == 'open', porch, town"
    model = lasso_cli.fit(sales, features=features, max_features=1)
    assert [term for term, value in model.coefficients.items() if value] == ["area"]
    model.save("model.json")
    sales[["area", "price"]].to_csv("few.csv", index=False)

    predictions = lasso_csv("predict", "model.json", "few.csv", "--explain")
    line = model.intercept + model.coefficients["area"] * sales.area
    assert predictions.prediction.tolist() == approx(line.tolist(), rel=1e-12)
    assert predictions["flags"].isna().all()
    scores = model.evaluate("few.csv")
    assert scores["rss"] == approx(np.square(line - sales.price).sum())
    assert "Absent, but the model dropped them: rooms, date, porch, town." in scores["notes"]
    with pytest.raises(DataError, match=r"needs `area`, which DataFrame lacks\.$"):
        model.predict(sales[["rooms"]])


def test_text_in_numeric_column_is_rejected(sales, model):
    with pytest.raises(DataError, match=r"`area` held numbers.*row 1"):
        model.predict(sales.assign(area=sales.town))


def test_unusual_rows_are_flagged_in_input_order(sales):
    model = lasso_cli.fit(sales, robust=False)
    house = sales.iloc[0].to_dict()
    changes = [{}, {"town": "Elm"}, {"town": None}, {"area": None}, {"area": 9000}, {"area": -9000}]
    predictions = model.predict(pd.DataFrame([house | change for change in changes]))
    assert predictions["flags"].tolist() == [
        "",
        "unseen level: town",
        "filled: town",
        "filled: area",
        "outside training range: area; price above any sale",
        "outside training range: area; price not positive",
    ]
    average_town = model.predict(
        pd.DataFrame([house | {"town": town} for town in sales.town])
    ).prediction.mean()
    median_area = model.predict(pd.DataFrame([house | {"area": sales.area.median()}])).prediction[0]
    assert predictions.prediction[1:4].tolist() == approx([average_town, average_town, median_area])


def test_undefined_term_is_treated_as_missing(sales):
    model = lasso_cli.fit(sales, features="log(area)", lambda_=0)
    predictions = model.predict(sales[:2].assign(area=[0, np.nan]))
    assert predictions.prediction[0] == predictions.prediction[1]
    assert set(predictions["flags"]) == {"filled: log(area)"}


def test_zip_code_matches_as_text_or_float(sales):
    sales["zip"] = sales.pop("town").map({"Ash": "02134", "Birch": "98178", "Cedar": "98004"})
    model = lasso_cli.fit(sales, robust=False)
    predictions = model.predict(sales.assign(zip=sales.zip.astype(float)))
    assert predictions.prediction.tolist() == model.predict(sales).prediction.tolist()
    assert not predictions["flags"].any()


def test_ids_are_copied_verbatim(sales, model):
    model.save("model.json")
    assert (
        lasso_csv("predict", "model.json", "sales.csv", dtype=str).id.tolist() == sales.id.tolist()
    )
    kept = lasso_csv("predict", "model.json", "sales.csv", "--keep", "town,PRICE")
    assert list(kept) == ["town", "price", "prediction", "flags"]


def test_path_predicts_at_all_penalties_or_one(sales):
    path = lasso_cli.path(sales, lambda_=[10, 1e9])
    predictions = path.predict(sales)
    assert predictions.prediction_0.tolist() == approx([sales.price.mean()] * 300)
    assert path.predict(sales, lambda_index=1).prediction.tolist() == approx(
        predictions.prediction_1.tolist()
    )
    with pytest.raises(OptionError, match="below 2"):
        path.predict(sales, lambda_index=2)


@pytest.mark.parametrize("logged", [False, True])
def test_effects_reproduce_each_prediction(sales, logged):
    model = lasso_cli.fit(
        sales, add_features="town*area, spline(rooms)", log_target=logged, lambda_=0
    )
    predictions = model.predict(
        make_sales(50, 1).assign(town=["Elm", "Ash"] * 25), explain=True, mean=logged
    )
    effects = predictions.filter(regex="^(effect_|baseline)")
    assert list(effects) == [
        "baseline",
        "effect_date",
        "effect_area",
        "effect_rooms",
        "effect_town",
    ]
    total = effects.prod(axis=1) if logged else effects.sum(axis=1)
    np.testing.assert_allclose(total, predictions.prediction, rtol=1e-9)


def test_product_effect_is_split_equally(sales):
    model = lasso_cli.fit(sales, features="area*rooms", lambda_=0)
    predictions, product = model.predict(sales, explain=True), sales.area * sales.rooms
    half = model.coefficients["area*rooms"] * (product - product.mean()) / 2
    np.testing.assert_allclose([predictions.effect_area, predictions.effect_rooms], [half, half])


def test_expanded_cv_error_predicts_test_error(kc_expanded):
    """The linear model, which barely overfits, controls for how much harder the test rows are."""
    linear_scores, scores = lasso_cli.fit(TRAIN, test=TEST).scores, kc_expanded.scores
    expected_ratio = linear_scores["test"]["rmse"] / linear_scores["cv"]["rmse"]
    assert scores["test"]["rmse"] / scores["cv"]["rmse"] == approx(expected_ratio, rel=0.02)


def test_expanded_model_explanations_reproduce_predictions_after_reload(kc_expanded):
    predictions = kc_expanded.predict(TEST, explain=True, interval=0.9)
    assert "effect_location" in predictions and "effect_lat" not in predictions
    np.testing.assert_allclose(
        predictions.filter(regex="^(effect_|baseline)").prod(axis=1),
        predictions.prediction,
        rtol=1e-9,
    )
    kc_expanded.save("model.json")
    assert (
        lasso_cli.load("model.json").predict(TEST, explain=True, interval=0.9).equals(predictions)
    )


def test_negative_training_predictions_are_reported():
    assert "--log-target" in lasso_cli.fit(TRAIN, lambda_=100).notes[0]


def test_boolean_category_accepts_digits(sales):
    model = lasso_cli.fit(
        sales.assign(pool=np.where(sales.rooms > 3, "Y", "N")), features="cat(pool)"
    )
    predictions = model.predict(pd.DataFrame({"pool": [1, 0]}))
    assert predictions.equals(model.predict(pd.DataFrame({"pool": ["y", "n"]})))
    assert predictions.prediction[0] > predictions.prediction[1]


def test_intercept_only_model_is_explained_by_baseline(sales):
    predictions = lasso_cli.fit(sales, features="none").predict(sales, explain=True)
    assert predictions.baseline.tolist() == approx([sales.price.mean()] * 300)


def test_invalid_boolean_cell_is_flagged_as_filled(sales):
    model = lasso_cli.fit(sales.assign(paved=["Y", "N"] * 150), lambda_=0)
    predictions = model.predict(sales.assign(paved=["Y", "N", "P"] * 100))
    assert predictions["flags"].tolist() == ["", "", "filled: paved"] * 100


def test_column_with_zero_coefficient_raises_no_flag(sales):
    model = lasso_cli.fit(sales, max_features=1)
    assert not model.predict(sales.assign(rooms=None, town="Elm"))["flags"].any()


def test_blank_in_checkbox_column_is_false(sales):
    pool = sales.rooms > 4
    model = lasso_cli.fit(sales.assign(pool=np.where(pool, "Y", None)), features="area, pool")
    predictions = model.predict(sales.assign(pool=np.where(pool, "Yes", "No")))
    assert predictions.equals(
        lasso_cli.fit(sales.assign(pool=pool), features="area, pool").predict(
            sales.assign(pool=pool)
        )
    )
    assert model.coefficients["pool"] > 0


def test_column_in_other_unit_is_converted_or_rejected(sales):
    model = lasso_cli.fit(sales.assign(area=sales.area.map("{} sqft".format)))
    assert model.predict(sales.assign(area=sales.area.map("{} SF".format))).equals(
        model.predict(sales)
    )
    metric = model.predict(sales.assign(area=(sales.area * 0.09290304).map("{:.6f} m²".format)))
    assert metric.prediction.to_numpy() == pytest.approx(model.predict(sales).prediction)
    with pytest.raises(DataError, match=r"`area` was in .* Convert it"):
        model.predict(sales.assign(area=sales.area.map("{} rooms".format)))


def test_predict_reports_fit_condition(sales):
    lasso("fit", "sales.csv", "--where", "rooms > 2", "-o", "model.json")
    assert "only on rows where rooms > 2" in lasso("predict", "model.json", "sales.csv").stderr


def test_price_outside_training_range_is_flagged(sales):
    sales = sales[sales.price.between(250_000, 600_000)]
    model = lasso_cli.fit(sales, features="area, rooms, town")
    ends = sales[["area", "rooms"]].agg(["min", "median", "max"])
    flags = model.predict(ends.assign(town=["Ash", "Birch", "Cedar"]))["flags"]
    assert flags.tolist() == ["price below any sale", "", "price above any sale"]


@pytest.mark.parametrize(("step", "digits"), [(1000, -3), (0.1, 1)])
def test_round_applies_to_prices_and_bounds(sales, step, digits):
    model, prices = lasso_cli.fit(sales), ["prediction", "lower", "upper"]
    exact = model.predict(sales, interval=0.9)[prices]
    assert (
        model.predict(sales, interval=0.9, round=step)[prices]
        .astype(float)
        .equals(exact.round(digits))
    )


def test_too_coarse_rounding_step_is_rejected(sales):
    model = lasso_cli.fit(sales.assign(price=sales.price / 1000))
    with pytest.raises(OptionError, match="too coarse"):
        model.predict(sales, round=1000)


def test_rows_outside_fit_condition_are_flagged(sales):
    model = lasso_cli.fit(sales, where="price > 400000 and town == 'Ash' and date > '2020-06-01'")
    flagged = model.predict(sales)["flags"].str.contains("outside the fit's --where")
    assert flagged.equals(sales.town != "Ash")
    assert not model.predict(sales.drop(columns="town"))["flags"].str.contains("--where").any()


def test_sale_attributes_may_be_absent(sales):
    method = np.where(sales.index % 4, "Private", "Auction")
    sold = sales.assign(
        sale_method=method,
        DOM=sales.index % 41,
        price=sales.price * (1 + 0.1 * (method == "Auction")),
    )
    model = lasso_cli.fit(sold, lambda_=1)
    usual = sales.assign(sale_method="Private", DOM=sold.DOM.median())
    assert model.predict(sales).equals(model.predict(usual))


def test_explanations_are_written_to_text_file(sales, model):
    model.save("model.json")
    sales[:12].assign(rooms=[None, *sales.rooms[1:12]]).to_csv("houses.csv", index=False)
    lasso("predict", "model.json", "houses.csv", "--explain", "-o", "why.txt")
    text = Path("why.txt").read_text(encoding="utf-8")
    assert f"rooms = (blank), taken as {sales.rooms.median():g}" in text
    assert text.count("running price") == 12 and f"area = {sales.area[11]}" in text
    assert (
        "--explain" in lasso("predict", "model.json", "houses.csv", "-o", "no.txt", code=2).stderr
    )


def test_blank_sale_type_column_defaults_to_most_frequent_level(sales):
    sales["SALE_QUAL"] = np.where(sales.index % 10, "Q", "U")
    sales["price"] *= np.where(sales.SALE_QUAL == "U", 0.6, 1)
    model = lasso_cli.fit(sales, log_target=True)
    assert "Known only from a listing or a sale: SALE_QUAL" in str(model.notes)
    usual = model.predict(sales.assign(SALE_QUAL="Q"))
    pd.testing.assert_frame_equal(model.predict(sales.assign(SALE_QUAL=None)), usual)
