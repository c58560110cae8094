"""The reference model of the markets benchmark: a parameter search and refit of LightGBM.

Usage: lightgbm_market.py fit|predict DATA MODEL --target COLUMN [options]

`fit` tries three settings on the log price, with early stopping on a random fifth of the rows, and
refits the best on all rows. `predict` prints a CSV file with a `prediction` column.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

# LightGBM imports scikit-learn wherever it is installed, which this script does not need.
sys.modules["sklearn"] = None

import lightgbm  # noqa: E402
import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

COMMON_PARAMETERS = {
    "metric": "l1",
    "feature_fraction": 0.5,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "min_data_in_leaf": 10,
    "min_data_per_group": 10,
    "seed": 0,
    "verbosity": -1,
}
HUBER_LOSS = {"objective": "huber", "alpha": 0.15}
SQUARED_LOSS = {"objective": "l2"}
MAX_SMALL_MARKET_ROW_COUNT = 3000
SEARCH_LEARNING_RATE = 0.06
MAX_TREE_COUNT = 2500
EARLY_STOPPING_ROUNDS = 80
REFIT_LEARNING_RATE = 0.03
REFIT_TREE_FACTOR = 2.2
DATE_FORMATS = ("%Y", "%Y%m", "%y%m%d", "%d/%m/%Y", "%d/%m/%y", "%m/%d/%Y", "%m/%d/%y", "ISO8601")


def parse_day_counts(cells: pd.Series) -> pd.Series:
    """Return days since 1970, by the first of DATE_FORMATS that parses the most `cells`."""
    distinct_cells = cells.drop_duplicates()

    def count_parsed_cells(date_format: str) -> int:
        return pd.to_datetime(distinct_cells, format=date_format, errors="coerce").count()

    best_format = max(DATE_FORMATS, key=count_parsed_cells)
    dates = pd.to_datetime(cells, format=best_format, errors="coerce")
    return (dates - pd.Timestamp("1970-01-01")).dt.days


def find_categorical_columns(options: argparse.Namespace) -> list[str]:
    """Return the text columns and those of --categorical, except the date."""
    sales = pd.read_csv(options.data_path, low_memory=False)
    text_columns = sales.select_dtypes(exclude="number").columns
    return sorted({*text_columns, *options.categorical} - {options.date})


def read_sales(options: argparse.Namespace, categorical_columns: list[str]) -> pd.DataFrame:
    dtypes = dict.fromkeys([options.date, *categorical_columns], str)
    sales = pd.read_csv(options.data_path, dtype=dtypes, low_memory=False)
    return sales.astype(dict.fromkeys(categorical_columns, "category"))


def build_features(sales: pd.DataFrame, options: argparse.Namespace) -> pd.DataFrame:
    features = sales.drop(columns=options.target)
    if options.date:
        features[options.date] = parse_day_counts(sales[options.date])
    if options.latitude:
        latitude = sales[options.latitude]
        longitude = sales[options.longitude]
        features["rotated_north"] = (latitude + longitude) / np.sqrt(2)
        features["rotated_east"] = (latitude - longitude) / np.sqrt(2)
    # LightGBM rejects column names that contain JSON syntax.
    features.columns = [f"feature_{index}" for index in range(features.shape[1])]
    return features


def search_parameters(features: pd.DataFrame, log_prices: pd.Series) -> tuple[dict[str, Any], int]:
    """Return the candidate with the lowest validation error, and its tree count."""
    is_small = len(features) <= MAX_SMALL_MARKET_ROW_COUNT
    shallow_leaf_count, deep_leaf_count = (4, 12) if is_small else (8, 48)
    candidates = [
        COMMON_PARAMETERS | HUBER_LOSS | {"num_leaves": shallow_leaf_count},
        COMMON_PARAMETERS | HUBER_LOSS | {"num_leaves": deep_leaf_count},
        COMMON_PARAMETERS | SQUARED_LOSS | {"num_leaves": deep_leaf_count},
    ]
    is_validation = np.random.default_rng(0).permutation(len(features)) < len(features) // 5
    training = lightgbm.Dataset(features[~is_validation], log_prices[~is_validation])
    validation = training.create_valid(features[is_validation], log_prices[is_validation])
    errors = []
    tree_counts = []
    for parameters in candidates:
        booster = lightgbm.train(
            parameters | {"learning_rate": SEARCH_LEARNING_RATE},
            training,
            num_boost_round=MAX_TREE_COUNT,
            valid_sets=[validation],
            callbacks=[lightgbm.early_stopping(EARLY_STOPPING_ROUNDS, verbose=False)],
            keep_training_booster=True,
        )
        errors.append(booster.best_score["valid_0"]["l1"])
        tree_counts.append(booster.best_iteration)
    best_index = int(np.argmin(errors))
    return candidates[best_index], tree_counts[best_index]


def fit_booster(features: pd.DataFrame, log_prices: pd.Series) -> lightgbm.Booster:
    parameters, tree_count = search_parameters(features, log_prices)
    return lightgbm.train(
        parameters | {"learning_rate": REFIT_LEARNING_RATE},
        lightgbm.Dataset(features, log_prices),
        num_boost_round=round(REFIT_TREE_FACTOR * tree_count),
        keep_training_booster=True,
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["fit", "predict"])
    parser.add_argument("data_path")
    parser.add_argument("model_path")
    parser.add_argument("--target", required=True)
    parser.add_argument("--latitude", default="")
    parser.add_argument("--longitude", default="")
    parser.add_argument("--date", default="")
    parser.add_argument("--categorical", nargs="*", default=[])
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    # A text column can be empty in the test file, so `predict` reuses the types that `fit` found.
    categorical_path = Path(f"{options.model_path}.categorical.json")
    if options.action == "fit":
        categorical_path.write_text(json.dumps(find_categorical_columns(options)))
    sales = read_sales(options, json.loads(categorical_path.read_text()))
    features = build_features(sales, options)
    if options.action == "fit":
        fit_booster(features, np.log(sales[options.target])).save_model(options.model_path)
    else:
        log_prices = lightgbm.Booster(model_file=options.model_path).predict(features)
        pd.DataFrame({"prediction": np.exp(log_prices)}).to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main()
