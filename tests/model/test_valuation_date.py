import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import DataError, OptionError
from tests.support import lasso, lasso_csv, make_sales


@pytest.fixture
def model(sales):
    return lasso_cli.fit(sales)


def test_as_of_prices_rows_without_sale_date(sales, model):
    unsold = sales.drop(columns=["date", "price"])
    expected = model.predict(sales.assign(date="2021-06-01")).prediction.tolist()
    for day in "2021-06-01", "2021-06":
        assert model.predict(unsold, as_of=day).prediction.tolist() == expected
    with pytest.raises(DataError, match="--as-of"):
        model.predict(unsold)


def test_date_within_grace_period_is_not_flagged(sales, model):
    assert not model.predict(sales, as_of="2022-01-01")["flags"].str.contains("date").any()
    assert model.predict(sales, as_of="2022-06-01")["flags"].str.contains("range: date").all()


def test_as_of_sets_sale_year_and_month(sales):
    date = pd.to_datetime(sales.pop("date")).dt
    model = lasso_cli.fit(sales.assign(YrSold=date.year, MoSold=date.month), lambda_=0)
    expected = model.predict(sales.assign(YrSold=2021, MoSold=6)).prediction.tolist()
    assert model.predict(sales, as_of="2021-06-15").prediction.tolist() == expected


def test_as_of_overrides_dates_and_is_suggested_for_undated_rows(sales, model):
    model.save("model.json")
    sales.assign(date=sales.date.where(sales.rooms > 1)).to_csv("roll.csv", index=False)
    predictions = lasso_csv("predict", "model.json", "roll.csv", "--as-of", "2021-06-01")
    assert predictions.prediction.tolist() == approx(
        model.predict(sales.assign(date="2021-06-01")).prediction.tolist()
    )
    assert (
        f"no usable sale date: {(sales.rooms == 1).sum()}."
        in lasso("predict", "model.json", "roll.csv").stderr
    )


def test_year_and_month_are_clamped_jointly(sales):
    date = pd.to_datetime(sales.pop("date")).dt
    model = lasso_cli.fit(sales.assign(sale_year=date.year, sale_month=date.month), expand=True)
    last, later, earlier = (
        model.predict(sales, as_of=day).prediction
        for day in ("2021-12-31", "2022-01-01", "2021-01-01")
    )
    assert later.equals(last) and earlier.mean() < last.mean()


def test_as_of_sets_decimal_year_and_rejects_other_numeric_dates(sales):
    model = lasso_cli.fit(sales.assign(date=2020 + sales.rooms / 4), features="area, date")
    expected = model.predict(sales.assign(date=2021.0))
    assert model.predict(sales.drop(columns="date"), as_of="2021-01-01").equals(expected)
    with pytest.raises(OptionError, match="not years"):
        lasso_cli.fit(sales.assign(date=sales.rooms)).predict(sales, as_of="2021-01-01")


def test_decimal_sale_year_keeps_fraction_and_sets_period_columns(sales):
    day = pd.to_datetime(sales.pop("date")).dt
    months = 12 * (day.year - 2020) + day.month - 1
    model = lasso_cli.fit(sales.assign(sale_year=2020 + months / 12, hpi=100 + months**2))
    expected = model.predict(sales.assign(sale_year=2021 + 181 / 365.2425, hpi=100 + 18**2))
    assert model.predict(sales, as_of="2021-07-01").equals(expected)


@pytest.mark.parametrize("name", ["sale_month", "sale_year"])
def test_period_counter_accepts_number_and_rejects_date(sales, name):
    day = pd.to_datetime(sales.pop("date"))
    model = lasso_cli.fit(sales.assign(**{name: (day - day.min()).dt.days // 30}))
    for count in 0, 22:
        expected = model.predict(sales.assign(**{name: count}))
        assert model.predict(sales, as_of=count).equals(expected)
    with pytest.raises(OptionError, match="one of those numbers"):
        model.predict(sales, as_of="2021-01-01")


def test_number_is_rejected_for_date_column(sales, model):
    with pytest.raises(OptionError, match="`44` is not a date"):
        model.predict(sales, as_of=44)


def test_as_of_sets_month_name(sales):
    months = pd.to_datetime(sales.date).dt.month_name()
    model = lasso_cli.fit(sales.assign(sale_month=months), lambda_=1)
    expected = model.predict(sales.assign(date="2021-06-01", sale_month="June"))
    assert model.predict(sales, as_of="2021-06-01").equals(expected)


def test_as_of_sets_column_that_duplicates_sale_year(sales):
    model = lasso_cli.fit(sales.assign(year=sales.date.str[:4].astype(int)), lambda_=0)
    expected = model.predict(sales.assign(date="2021-06-01", year=2021))
    assert model.predict(sales, as_of="2021-06-01").equals(expected)


def test_bare_year_is_sale_year_only_beside_year_built(sales):
    sales = sales.assign(year=sales.date.str[:4].astype(int)).drop(columns="date")
    with pytest.raises(OptionError, match="no time of sale"):
        lasso_cli.fit(sales).predict(sales, as_of="2021-06-01")
    model = lasso_cli.fit(sales := sales.assign(yr_built=1950 + sales.area % 60))
    assert model.predict(sales, as_of="2021-06-01").equals(model.predict(sales.assign(year=2021)))


@pytest.fixture
def sales_with_periods(sales):
    """The sales, with more columns that follow from the date."""
    day = pd.to_datetime(sales.date)
    return sales.assign(
        days=(day - day.min()).dt.days,
        in2021=day.dt.year == 2021,
        quarter="Q" + day.dt.quarter.astype(str),
        listed=(day - pd.to_timedelta(sales.rooms, "D")).astype(str),
    )


@pytest.mark.parametrize("expand", [False, True])
def test_as_of_sets_columns_determined_by_period(sales_with_periods, expand):
    lasso_cli.fit(sales_with_periods, expand=expand).save("model.json")
    model, may = (
        lasso_cli.load("model.json"),
        sales_with_periods[sales_with_periods.date.str.startswith("2021-05")],
    )
    median = {name: sorted(may[name])[len(may) // 2] for name in sales_with_periods.columns[-4:]}
    expected = model.predict(sales_with_periods.assign(date="2021-05-10", **median))
    assert model.predict(
        sales_with_periods[["id", "area", "rooms", "town"]], as_of="2021-05-10"
    ).equals(expected)


def test_date_is_clamped_to_last_period_when_period_columns_exist(sales_with_periods):
    model = lasso_cli.fit(sales_with_periods)
    last, later = (
        model.evaluate(sales_with_periods, as_of=day) for day in ("2021-11-01", "2025-01-01")
    )
    assert later["rss"] == last["rss"]
    assert "As in the sales of 2021-11" in " ".join(later["notes"])


def test_as_of_sets_numerically_encoded_date(sales):
    digits = sales.pop("date").str.replace("-", "").astype(int)
    model = lasso_cli.fit(sales := sales.assign(syear=digits // 10_000, sdate=digits % 1_000_000))
    median = np.sort(sales.sdate[sales.syear == 2021])[(sales.syear == 2021).sum() // 2]
    expected = model.predict(sales.assign(syear=2021, sdate=median))
    assert model.predict(sales, as_of="2021-03-01").equals(expected)


def test_as_of_leaves_prior_sale_date_unchanged(sales):
    sales["prior_sale_date"] = (2000 + sales.rooms).astype(str) + "-01-01"
    model = lasso_cli.fit(sales)
    assert model.predict(sales, as_of="2021-06").equals(model.predict(sales.assign(date="2021-06")))


def test_as_of_and_where_accept_file_date_formats(sales, model):
    expected = model.predict(sales, as_of="2021-06-01")
    for day in "2021/06", "1 June 2021", "20210601":
        assert model.predict(sales, as_of=day).equals(expected)
    with pytest.raises(OptionError, match="may have the day or the month first"):
        model.predict(sales, as_of="06/01/2021")
    assert model.predict(sales, as_of="01/06/2021", day_first=True).equals(expected)
    day_first_sales = sales.assign(date=pd.to_datetime(sales.date).dt.strftime("%d/%m/%Y"))
    early = lasso_cli.fit(day_first_sales, where='date < "01/06/2021"')
    assert early.rows.used == (sales.date < "2021-06").sum()
    assert early.predict(day_first_sales, as_of="01/06/2021").equals(
        early.predict(day_first_sales, as_of="2021-06")
    )
    late = lasso_cli.fit(sales, where='date > "12/31/2020"')
    assert late.rows.used == (sales.date > "2020-12-31").sum()


def test_evaluate_notes_that_prices_are_unadjusted(sales, model):
    assert "not adjusted" in " ".join(model.evaluate(sales, as_of="2021-06")["notes"])


def test_year_and_month_after_last_sale_are_clamped_or_flagged(sales):
    date = pd.to_datetime(sales.pop("date")).dt
    sales_with_periods = sales.assign(SYear=date.year, SMonth=date.month).query(
        "SYear < 2021 or SMonth < 7"
    )
    model = lasso_cli.fit(sales_with_periods, expand=True)
    last = model.predict(sales_with_periods, as_of="2021-06").prediction
    for day in "2021-11", "2022-01":
        assert model.predict(sales_with_periods, as_of=day).prediction.equals(last)
    linear_model = lasso_cli.fit(sales_with_periods, lambda_=0)
    assert (
        linear_model.predict(sales_with_periods, as_of="2021-12")["flags"]
        .str.contains("range: SYear")
        .all()
    )
    assert "after the last sale" in " ".join(
        model.evaluate(sales_with_periods, as_of="2021-07")["notes"]
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"expand": True}, {"categorical": "date"}],
)
def test_as_of_maps_day_to_quarter_for_quarterly_sales(sales, options):
    sales["date"] = pd.PeriodIndex(sales.date, freq="Q").strftime("Q%q %Y")
    model = lasso_cli.fit(sales, **options)
    assert model.predict(sales, as_of="2021-12-31").equals(
        model.predict(sales.assign(date="Q4 2021"))
    )
    assert not model.predict(sales, as_of="2022-01-01")["flags"].str.contains("range: date").any()


def test_as_of_sets_period_indicator_used_only_in_product(sales):
    year = 2012 + sales.index % 6
    sales = sales.drop(columns="date").assign(year=year, post=year > 2014, age=sales.index % 50)
    model = lasso_cli.fit(sales, features="area, year, rooms*post", lambda_=0)
    expected = model.predict(sales.assign(year=2016, post=1)).prediction
    assert model.predict(sales.drop(columns=["year", "post"]), as_of=2016).prediction.equals(
        expected
    )
    assert model.predict(sales, as_of="2026-01")["flags"].str.contains("range: year").all()


@pytest.mark.parametrize("expand", [False, True])
def test_yearly_sales_cover_whole_calendar_years(sales, expand):
    sales["sale_year"] = sales.pop("date").str[:4].astype(int)
    sales["price"] *= 1.2 ** (sales.sale_year - 2020)
    lasso_cli.fit(sales, expand=expand).save("model.json")
    last, later = (
        lasso("predict", "model.json", "-", "--as-of", day, stdin=sales[:1].to_csv())
        for day in ("2021-12-31", "2022-01-01")
    )
    assert "outside" not in last.stdout and "after the last" not in last.stderr
    assert "outside training range: sale_year" in later.stdout
    assert "the market is that of 2021." in " ".join(later.stderr.split())


def test_month_effect_continues_after_last_sale():
    sales = make_sales(2000).assign(date=pd.date_range("2018-01-01", periods=2000).astype(str))
    sales["price"] *= 1 + 0.05 * np.sin(2 * np.pi * sales.index / 365.25)
    model = lasso_cli.fit(sales, add_features="month(date)")
    peak, trough = (model.predict(sales, as_of=day).prediction for day in ("2024-04", "2024-10"))
    assert (peak / trough).to_numpy() == approx(1.05 / 0.95, abs=0.03)
