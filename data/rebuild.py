"""Rebuild the King County files in this folder.

python data/rebuild.py                       # the three wk3_ files, from kc_house_data.csv
python data/rebuild.py house_prices.parquet  # all six; see README.md for where that file is
"""

import json
import sys
from pathlib import Path

HERE = Path(__file__).parent
ALL_SALES = HERE / "kc_house_data.csv"


def restore_layout(parquet: str) -> None:
    import pandas as pd

    sales = pd.read_parquet(parquet)
    sales["id"] = sales["id"].map("{:010d}".format)
    sales["date"] = pd.to_datetime(sales["date"]).dt.strftime("%Y%m%dT000000")
    sales["waterfront"] = sales["waterfront"].astype(int)
    sales.to_csv(ALL_SALES, index=False, float_format="%.10g", lineterminator="\n")


def split(assignment: str, prefix: str) -> None:
    header, *rows = ALL_SALES.read_bytes().splitlines(keepends=True)
    parts = json.loads((HERE / "splits.json").read_text())[assignment]
    parts["train"] = sorted(set(range(len(rows))).difference(*parts.values()))
    for part, numbers in parts.items():
        file = HERE / f"{prefix}kc_house_{part}_data.csv"
        file.write_bytes(header + b"".join(rows[number] for number in numbers))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        restore_layout(sys.argv[1])
        split("assignment2", "")
    split("assignment1", "wk3_")
