"""Which column is the target."""

import numpy as np
import pytest

import lasso_cli
from lasso_cli import DataError, OptionError
from tests.column_support import fit_textbook, get_roles


@pytest.mark.parametrize(
    "name",
    ["SalePrice", "SALE PRICE", "salepric", "Sold Price ($)", "Preço", "SALEAMT", "Sale $", "цена"],
)
def test_target_is_found_by_name(sales, name):
    model = fit_textbook(sales.rename(columns={"price": name}).assign(list_price=sales.area * 170))
    assert model.target.name == name
    assert get_roles(model)["list_price"] == "other_price"


@pytest.mark.parametrize("sold_share", [1, 0.5])
def test_sold_price_is_preferred_to_asking_price(sales, sold_share):
    rng = np.random.default_rng(0)
    sold = (sales.price * rng.lognormal(0, 0.03, 300)).where(rng.random(300) < sold_share)
    model = fit_textbook(sales.assign(**{"Sold Price": sold}))
    assert model.target.name == "Sold Price"
    assert get_roles(model)["price"] == "other_price"


def test_markup_of_some_prices_is_not_the_target(sales):
    sales["selling_price"] = (1.2 * sales.price).where(sales.rooms > 3)
    assert fit_textbook(sales).target.name == "price"


@pytest.mark.parametrize(
    ("total", "rate"),
    [
        ("price", "price_per_sqft"),
        ("Kaufpreis", "Preis pro m²"),
        ("prix_affiche", "prix_au_metre"),
        ("precio_venta", "precio_metro"),
        ("цена квартиры", "цена за метр"),
    ],
)
def test_price_per_area_never_ties_with_price(sales, total, rate):
    sales[rate] = sales.price / sales.area
    model = fit_textbook(sales.rename(columns={"price": total}))
    assert model.target.name == total
    assert rate in model.columns_left_out


def test_price_is_preferred_to_its_log(sales):
    sales = sales.assign(lnprice=np.log(sales.price)).rename(columns={"price": "sprice"})
    assert fit_textbook(sales).target.name == "sprice"


@pytest.mark.parametrize("name", ["y", "prior_price"])
def test_absent_price_lists_the_numeric_columns(sales, name):
    with pytest.raises(DataError, match=f"--target: id, {name}, area"):
        fit_textbook(sales.rename(columns={"price": name}))


def test_tied_prices_are_an_error(sales):
    sales = sales.rename(columns={"price": "sale_price"}).assign(sold_price=sales.price + 1000)
    with pytest.raises(DataError, match="`sale_price` and `sold_price`"):
        fit_textbook(sales)


def test_text_target_error_names_a_cell(sales):
    with pytest.raises(DataError, match=r"`town` holds text, such as `\w+` \(sales.csv, line 2\)"):
        fit_textbook("sales.csv", target="town")


def test_target_cannot_be_a_feature(sales):
    with pytest.raises(OptionError, match="is the target"):
        fit_textbook(sales, add_features="price/area")


def test_zero_prices_are_excluded_unless_the_target_is_given_or_has_negatives(sales):
    sales.loc[:2, "price"] = 0
    assert fit_textbook(sales).rows.left_out == {"sold at zero": 3}
    assert lasso_cli.fit(sales, target="price").rows.left_out == {"sold at zero": 3}  # robust
    assert fit_textbook(sales, target="price").rows.used == 300
    assert (
        fit_textbook(sales.assign(price=sales.price.replace(sales.price[9], -1))).rows.used == 300
    )
    with pytest.raises(DataError, match="no log"):
        fit_textbook(sales, target="price", log_target=True)
