"""Synthetic sales, with other columns than King County's."""

import numpy as np
import pandas as pd

DISTRICT_PREFIXES = ("Ash", "Elm", "Oak", "Fir", "Yew")
DISTRICT_SUFFIXES = ("field", "ford", "gate", "hill", "mere", "stead", "ton", "wood")


def generate_city_sales(row_count: int) -> pd.DataFrame:
    """Numeric and categorical columns, a date, coordinates and some missing cells."""
    rng = np.random.default_rng(0)
    districts = np.add.outer(DISTRICT_PREFIXES, DISTRICT_SUFFIXES).ravel()
    district = rng.integers(len(districts), size=row_count)
    district_centres = rng.normal(0, 0.08, (len(districts), 2))
    north, east = district_centres[district].T + rng.normal(0, 0.02, (2, row_count))
    area = rng.lognormal(4.4, 0.4, row_count)
    built = rng.integers(1890, 2020, row_count)
    kind, energy = rng.integers(4, size=row_count), rng.integers(7, size=row_count)
    day = rng.integers(5 * 365, size=row_count)
    log_price = (
        9
        + 0.85 * np.log(area)
        - 3 * np.hypot(north, east)
        + rng.normal(0, 0.1, len(districts))[district]
        + ((built - 1960) / 150) ** 2
        + 0.06 * kind
        - 0.02 * energy
        + day / 9000
        + rng.normal(0, 0.15, row_count)
    )
    return pd.DataFrame(
        {
            "sale_id": np.arange(1, row_count + 1),
            "sold_on": (np.datetime64("2020-01-01") + day).astype(str),
            "district": districts[district],
            "kind": np.array(["flat", "maisonette", "town house", "detached"])[kind],
            "heating": rng.choice(["gas", "district", "heat pump", "oil", "electric"], row_count),
            "energy_class": np.array(list("ABCDEFG"))[energy],
            "floor_area": area.round(1),
            "rooms": np.maximum(1, area / 28 + rng.normal(0, 0.6, row_count)).round().astype(int),
            "storey": rng.poisson(2, row_count),
            "year_built": built,
            "garden_area": np.where(
                rng.random(row_count) < 0.05,
                np.nan,
                (kind * rng.exponential(90, row_count)).round(),
            ),
            "km_to_station": rng.gamma(2, 0.6, row_count).round(2),
            "latitude": (52.5 + north).round(5),
            "longitude": (13.4 + east).round(5),
            "sale_price": np.exp(log_price).round(-2).astype(int),
        }
    )


def generate_ames_like_sales() -> pd.DataFrame:
    """The shape of the Ames data: 2,930 sales, 36 numeric and 43 categorical columns."""
    rng, row_count = np.random.default_rng(0), 2930
    quality = rng.normal(size=row_count)
    log_price = 12 + 0.1 * quality + rng.normal(0, 0.1, row_count)
    columns = {}
    for index in range(36):
        size = 0.5 * quality + rng.normal(size=row_count)
        columns[f"numeric_{index}"] = np.exp(5 + 0.4 * size).round()
        log_price += 0.1 * size / (1 + index)
    for index in range(43):
        level_count = 28 if index == 0 else rng.integers(3, 9)
        level = rng.choice(level_count, row_count, p=rng.dirichlet(np.full(level_count, 2.0)))
        columns[f"category_{index}"] = [f"type {code}" for code in level]
        log_price += rng.normal(0, 0.1 / (1 + index), level_count)[level]
    return pd.DataFrame({**columns, "price": np.exp(log_price).round(-2).astype(int)})
