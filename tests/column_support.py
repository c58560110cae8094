"""Helpers of the tests of column handling."""

import numpy as np
import pandas as pd

import lasso_cli


def fit_textbook(data, **options):
    """Fit the raw price at one small penalty."""
    return lasso_cli.fit(data, lambda_=100, **options)


def fit_robust(data, **options):
    """Fit the robust model at one small penalty, without cross-validation."""
    return lasso_cli.fit(data, robust=True, lambda_=1e-4, **options)


def get_roles(model):
    return {name: str(spec.role) for name, spec in model.columns.items()}


def get_diagnostic(model, code):
    """The first diagnostic with that code, or None."""
    return next((item for item in model.diagnostics if item.code == code), None)


def predict_prices(model, houses, **options):
    return model.predict(houses, **options)["prediction"].to_numpy()


def compute_log_errors(model, sales):
    return np.log(predict_prices(model, sales) / sales["price"].to_numpy())


def compute_rmse(model, sales):
    return np.sqrt(np.mean(compute_log_errors(model, sales) ** 2))


def make_market(row_count=400, seed=0):
    """Sales whose log price is linear in the log of the area and in the rest, with noise 0.05."""
    rng = np.random.default_rng(seed)
    area = rng.lognormal(7.4, 0.35, row_count).round()
    built = rng.integers(1950, 2019, row_count)
    town = rng.integers(3, size=row_count)
    days = rng.integers(700, size=row_count)
    north, east = rng.uniform(-1, 1, (2, row_count))
    log_price = 7.5 + 0.7 * np.log(area) + 0.002 * (built - 1980) + 0.15 * town + 0.2 * north
    log_price += days / 7_000 + rng.normal(0, 0.05, row_count)
    return pd.DataFrame(
        {
            "date": (np.datetime64("2020-01-01") + days.astype("timedelta64[D]")).astype(str),
            "price": np.exp(log_price).round(-2),
            "living_area": area,
            "year_built": built,
            "town": np.array(["Ash", "Birch", "Cedar"])[town],
            "latitude": (47 + north / 10).round(5),
            "longitude": (-122 + east / 7).round(5),
        }
    )
