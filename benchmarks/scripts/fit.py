"""Cross-validate a lasso with pandas and scikit-learn. Usage: fit.py DATA COLUMNS MODEL"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold

data_path, column_list, model_path = sys.argv[1:]
columns = column_list.split(",")
sales = pd.read_csv(data_path, usecols=[*columns, "price"])
x = sales[columns].to_numpy(float, copy=True)
centres, scales = x.mean(axis=0), x.std(axis=0)
x -= centres
x /= scales
folds = KFold(10, shuffle=True, random_state=0)
job_count = -1 if len(x) > 100_000 else None  # threads are faster only with many rows
model = LassoCV(eps=1e-4, alphas=100, cv=folds, precompute=True, n_jobs=job_count)
model.fit(x, sales["price"].to_numpy(float))
Path(model_path).write_bytes(pickle.dumps((columns, centres, scales, model)))
