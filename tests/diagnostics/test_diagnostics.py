"""The diagnostics of a fit: when each is raised, and how many are printed."""

import numpy as np
import pandas as pd
import pytest

import lasso_cli
from tests.column_support import compute_rmse, fit_robust, fit_textbook, get_diagnostic, make_market
from tests.support import lasso, lasso_json, make_sales


def test_clean_sales_raise_no_warning():
    model = lasso_cli.fit(make_market())
    assert [item.code for item in model.diagnostics] == ["categories", "dates"]


def test_notes_are_ranked_and_truncated_unless_verbose(sales):
    sales = sales.assign(
        rate=sales.price / sales.area,
        area_m2=sales.area / 10.76 + sales.index % 2,
        rooms=sales.rooms.astype(object).mask(sales.index == 3, "?"),
        floors=np.where(sales.index % 30, sales.index % 3, -9999),
        dom=sales.index % 40,
    )
    sales.loc[:1, "price"] = 0, 10
    sales.to_csv("dirty.csv", index=False)
    diagnostics = lasso_json("fit", "dirty.csv")["diagnostics"]
    severities = [item["severity"] for item in diagnostics]
    assert severities == sorted(severities, key="warning".__ne__)
    lines = lasso("fit", "dirty.csv").stderr.splitlines()
    hidden_count = len(diagnostics) - sum(not line.startswith(" ") for line in lines[:-1])
    assert len(lines) <= 10
    assert lines[0].startswith("Left out, because computed from the target: rate")
    assert lines[-1] == f"-v prints {hidden_count} more notes."
    verbose_text = " ".join(lasso("fit", "dirty.csv", "-v").stderr.split())
    assert verbose_text == " ".join(item["message"] for item in diagnostics)


def test_price_typed_as_an_area_is_located_and_has_no_influence():
    sales = make_market(300)
    sales.loc[17, "living_area"] = 1.6e10
    sales.to_csv("typo.csv", index=False)
    model = lasso_cli.fit("typo.csv", expand=True, lambda_=1e-3)
    message = get_diagnostic(model, "extreme_values").message
    assert "living_area 16,000,000,000 (typo.csv, line 19)" in message
    assert compute_rmse(model, make_market(seed=1)) < 0.07


def test_several_extreme_values_do_not_mask_each_other():
    sales = make_sales(1500)
    sales.loc[:3, "area"] = [25_000, 19_000, 16_000, 13_000]
    message = get_diagnostic(fit_textbook(sales), "extreme_values").message
    assert "area 25,000 (DataFrame, row 1)" in message
    assert "and 1 more" in message


@pytest.mark.parametrize(("cell", "example"), [("?", " `?`"), ("ask Smith", "")])
def test_invalid_cells_are_counted_and_words_are_not_quoted(sales, cell, example):
    sales.assign(area=sales.area.astype(object).mask(sales.index == 4, cell)).to_csv("cells.csv")
    model = fit_textbook("cells.csv")
    assert (
        f"(first{example} in cells.csv, line 6)" in get_diagnostic(model, "invalid_cells").message
    )
    assert "area (1)" in get_diagnostic(model, "missing_cells").message


def test_token_prices_are_outliers_or_else_reported(sales):
    sales.loc[:4, "price"] = 0, 0, 1, 1, 10
    textbook, robust = fit_textbook(sales), fit_robust(sales)
    assert get_diagnostic(textbook, "token_prices").values["count"] == 3
    assert get_diagnostic(robust, "token_prices") is None
    assert get_diagnostic(robust, "outliers").values["count"] == 3
    assert "2 sold at zero" in get_diagnostic(robust, "rows_excluded").message


def test_dominant_row_is_located(sales):
    sales.loc[7, "price"] *= 100
    assert "DataFrame, row 8" in get_diagnostic(fit_textbook(sales), "dominant_row").message


def test_poor_fit_is_reported(sales):
    assert get_diagnostic(fit_textbook(sales, features="date"), "poor_fit")
    assert not get_diagnostic(fit_textbook(sales), "poor_fit")


def test_negative_prices_are_counted(sales):
    sales["price"] = (sales.price / 1e4) ** 4
    model = fit_textbook(sales)
    expected_count = (model.predict(sales).prediction < 0).sum()
    assert get_diagnostic(model, "negative_prices").values["count"] == expected_count


def test_collinear_column_names_its_predictors(sales):
    sales["basement"] = np.random.default_rng(1).integers(1_500, size=300)
    diagnostic = get_diagnostic(
        fit_textbook(sales.assign(gross=sales.area + sales.basement)), "collinear_columns"
    )
    assert (diagnostic.columns, diagnostic.values["predictors"]) == (("gross",), "area, basement")


def test_repeated_ids_are_reported_unless_folds_are_grouped(sales):
    sales = pd.concat([sales, sales[:30].assign(price=sales.price[:30] * 1.05)])
    assert get_diagnostic(lasso_cli.fit(sales), "repeated_ids").columns == ("id",)
    assert not get_diagnostic(lasso_cli.fit(sales, group_by="id"), "repeated_ids")


def test_duplicate_rows_are_reported_in_a_textbook_fit():
    sales = pd.concat([make_market(), make_market()[:40]])
    diagnostic = get_diagnostic(lasso_cli.fit(sales, robust=False), "duplicate_rows")
    assert diagnostic.values == {"count": 40, "total": 440}


def test_sale_attributes_are_reported_and_have_defaults(sales):
    kinds = np.where(sales.index % 5, "Normal", "Family")
    sales["price"] *= np.where(kinds == "Family", 0.8, 1)
    model = fit_textbook(sales.assign(sale_condition=kinds))
    assert get_diagnostic(model, "sale_attributes").columns == ("sale_condition",)
    expected = model.predict(sales.assign(sale_condition="Normal")).prediction
    assert model.predict(sales).prediction.equals(expected)


def test_sign_on_a_category_is_reported(sales):
    assert get_diagnostic(fit_textbook(sales, positive="town"), "unordered_sign").columns == (
        "town",
    )


def test_expansion_without_coordinates_is_reported(sales):
    assert "--role" in get_diagnostic(fit_robust(sales, expand=True), "no_map").message


def test_training_file_as_test_file_is_reported(sales):
    assert get_diagnostic(fit_textbook(sales, test="sales.csv"), "scored_on_training_data")
