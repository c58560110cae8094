"""LightGBM on the log price of King County sales.

Usage: lightgbm_king_county.py MODEL DATA fit tuned|defaults
       lightgbm_king_county.py MODEL DATA predict OUTPUT
"""

import sys

# LightGBM imports scikit-learn wherever it is installed, which this script does not need.
sys.modules["sklearn"] = None

import lightgbm  # noqa: E402
import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

PRESETS = {
    "defaults": {},
    "tuned": {
        "num_iterations": 2000,
        "learning_rate": 0.02,
        "num_leaves": 31,
        "feature_fraction": 0.5,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
    },
}

model_path, data_path, action, argument = sys.argv[1:]
sales = pd.read_csv(data_path)
sale_dates = pd.to_datetime(sales["date"], format="%Y%m%dT%H%M%S")
x = sales.drop(columns=["id", "price"]).assign(date=(sale_dates - pd.Timestamp(0)).dt.days)
if action == "fit":
    parameters = {"objective": "regression", "verbosity": -1, "seed": 0, **PRESETS[argument]}
    dataset = lightgbm.Dataset(x, np.log(sales["price"]))
    lightgbm.train(parameters, dataset, keep_training_booster=True).save_model(model_path)
else:
    prices = np.exp(lightgbm.Booster(model_file=model_path).predict(x))
    pd.DataFrame({"prediction": prices}).to_csv(argument, index=False)
