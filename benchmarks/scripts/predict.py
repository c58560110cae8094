"""Predict with a model saved by fit.py. Usage: predict.py MODEL DATA OUTPUT"""

import pickle
import sys
from pathlib import Path

import pandas as pd

model_path, data_path, output_path = sys.argv[1:]
columns, centres, scales, model = pickle.loads(Path(model_path).read_bytes())
houses = pd.read_csv(data_path, usecols=["id", *columns])
houses["prediction"] = model.predict((houses[columns].to_numpy(float) - centres) / scales)
houses[["id", "prediction"]].to_csv(output_path, index=False)
