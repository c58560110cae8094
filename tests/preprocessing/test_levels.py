"""Which levels a category has, and that a model file stores no text that occurs once."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import LimitError
from lasso_cli.preprocessing import statistics
from tests.column_support import fit_textbook, get_roles, make_market, predict_prices
from tests.support import make_sales


def test_level_of_one_row_gets_a_column_only_in_cat(sales):
    sales.loc[:2, "town"] = ["Elm", "Fir", "Fir"]
    assert fit_textbook(sales, features="town").design.names[3:] == ["town=Fir"]
    assert fit_textbook(sales, features="cat(town)").design.names[3:] == ["town=Elm", "town=Fir"]


def test_case_and_word_separators_do_not_split_a_level(sales):
    towns = ["Ash Vale", "ash-vale", "AshVale", "A-", "A", "1-2", "12", "A B", "AB", "1\u20132"]
    [town] = fit_textbook(sales.assign(town=towns * 30), features="town").design.inputs
    assert sorted(town.levels) == ["1-2", "12", "A", "A B", "A-", "AB", "Ash Vale"]


def test_ranges_with_a_unit_are_levels(sales):
    sales["beds"] = ["1-2 beds", "3 beds", "3 beds", "4+ beds"] * 75
    [beds] = fit_textbook(sales, features="beds").design.inputs
    assert beds.levels == ("1-2 beds", "3 beds", "4+ beds")


def test_rare_blank_is_filled_and_frequent_blank_is_a_level(sales):
    rare, frequent = (sales.assign(town=sales.town.mask(sales.index < count)) for count in (2, 50))
    assert fit_textbook(rare).predict(rare)["flags"][:3].tolist() == ["filled: town"] * 2 + [""]
    assert "town=(blank)" in fit_textbook(frequent).coefficients


def test_unseen_level_gets_the_average_price(sales):
    model = fit_textbook(sales, features="town")
    assert predict_prices(model, sales[:1].assign(town="Elm")) == approx([sales.price.mean()])


def test_category_beyond_the_level_limit_is_excluded_or_refused(sales, monkeypatch):
    monkeypatch.setattr(statistics, "MAX_LEVEL_COUNT", 2)
    assert get_roles(fit_textbook(sales))["town"] == "free_text"
    with pytest.raises(LimitError, match="`town` has more than"):
        fit_textbook(sales, features="cat(town)")


def test_levels_and_ranges_come_from_all_rows_and_not_from_the_sample(monkeypatch):
    sales = make_sales(2000)
    sales.loc[1999, ["town", "area"]] = "Elm", 98_765
    expected = fit_textbook(sales, features="area, cat(town)")
    monkeypatch.setattr(statistics, "MAX_SAMPLE_ROW_COUNT", 100)
    model = fit_textbook(sales, features="area, cat(town)")
    assert model.coefficients == approx(expected.coefficients)
    assert model.design.inputs[0].high == 98_765


def make_sales_with_unique_texts(row_count):
    """Every text that contains `zq` occurs once."""
    sales = make_market(row_count)
    unique = pd.Series([f"Zq{chr(97 + i % 26)}{chr(97 + i // 26)}" for i in range(row_count)])
    is_rare = sales.index < 3
    return sales.assign(
        id=unique + "id",
        buyer=unique + "buyer",
        contact=(unique + "contact").where(sales.index % 3 == 0, "Agency"),
        address=unique + " Street, " + sales.town,
        postcode=unique + "code",
        town=sales.town.mask(is_rare, unique + "town"),
        agent=unique + "agent",  # an attribute of the sale, which has a default
        release=("Phase " + sales.date.str[:7]).mask(is_rare, unique + "phase"),  # by period
        rooms=pd.Series(sales.index % 5, dtype=object).mask(is_rare, unique + "room"),  # invalid
        date=sales.date.mask(sales.index == 4, "Zqdate"),
    )


@pytest.mark.parametrize("row_count", [12, 60, 300])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"expand": True, "lambda_": 1e-3},
        {"lambda_": 1, "role": "buyer=category, agent=category", "categorical": "postcode"},
        {"lambda_": 1, "add_features": "word(address, 1), contact*living_area"},
        {"group_by": "buyer", "cv": 3, "n_lambdas": 3},
    ],
    ids=["default", "expand", "roles", "terms", "groups"],
)
def test_model_file_stores_no_text_that_occurs_once(row_count, options):
    make_sales_with_unique_texts(row_count).to_csv("sales.csv", index=False)
    lasso_cli.fit("sales.csv", **options).save("model.json")
    text = Path("model.json").read_text(encoding="utf-8")
    assert "Birch" in text
    assert "zq" not in text.casefold()


def test_spelling_that_occurs_once_is_not_stored_as_a_month():
    sales = make_market().rename(columns={"date": "sale_year"})
    dates = pd.to_datetime(sales.sale_year).dt
    sales["sale_month"] = dates.month_name().replace("June", "July").mask(sales.index == 0, "Juin")
    sales["sale_year"] = dates.year
    lasso_cli.fit(sales, lambda_=1).save("model.json")
    assert "Juin" not in Path("model.json").read_text(encoding="utf-8")


def test_edited_model_file_is_refused(sales):
    model = fit_textbook(sales)
    model.save("model.json")
    text = Path("model.json").read_text(encoding="utf-8")
    edited = np.nextafter(model.intercept, 0) + 1
    Path("model.json").write_text(text.replace(repr(model.intercept), str(edited), 1))
    with pytest.raises(lasso_cli.ModelError, match="hash"):
        lasso_cli.load("model.json")
