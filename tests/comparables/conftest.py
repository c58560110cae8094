import numpy as np
import pandas as pd
import pytest

import lasso_cli

NOISE_SD = 0.05
BLOCK_COUNT = 150


def generate_sales(row_count, seed, first_id=0):
    """Sales in small blocks, each with a premium that only its coordinates reveal."""
    block_rng = np.random.default_rng(0)
    centers = block_rng.uniform(0, 0.2, (BLOCK_COUNT, 2))
    premiums = block_rng.normal(0, 0.15, BLOCK_COUNT)
    rng = np.random.default_rng(seed)
    blocks = rng.integers(BLOCK_COUNT, size=row_count)
    points = centers[blocks] + rng.normal(0, 0.0003, (row_count, 2))
    area = rng.integers(600, 4000, row_count)
    style = rng.integers(3, size=row_count)
    days = rng.integers(0, 365, row_count)
    log_prices = 7 + 0.7 * np.log(area) + 0.1 * style + 0.1 * days / 365 + premiums[blocks]
    return pd.DataFrame(
        {
            "id": first_id + rng.permutation(row_count) * 7 + 100_000,
            "date": (np.datetime64("2020-01-01") + days.astype("timedelta64[D]")).astype(str),
            "price": np.round(np.exp(log_prices + rng.normal(0, NOISE_SD, row_count))),
            "area": area,
            "style": np.array(["Ranch", "Tudor", "Villa"])[style],
            "latitude": np.round(47 + points[:, 0], 6),
            "longitude": np.round(-122 + points[:, 1], 6),
        }
    )


@pytest.fixture(scope="session")
def training_sales():
    return generate_sales(700, seed=1)


@pytest.fixture(scope="session")
def unseen_sales():
    """Of the same period, but not seen by the fit."""
    return generate_sales(700, seed=2, first_id=1)


@pytest.fixture(scope="session")
def houses():
    return generate_sales(1500, seed=3, first_id=2)


@pytest.fixture(scope="session")
def model(training_sales):
    """It has no map, so it misses the blocks' premiums."""
    return lasso_cli.fit(training_sales)


@pytest.fixture
def files(model, training_sales, houses):
    model.save("model.json")
    training_sales.to_csv("sales.csv", index=False)
    houses.head(20).to_csv("houses.csv", index=False)
