"""Test data and helpers shared across the suite."""

import io
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from click.testing import CliRunner

from lasso_cli.cli.main import cli

ROOT = Path(__file__).parents[1]
TRAIN = ROOT / "data/kc_house_train_data.csv"
TEST = ROOT / "data/kc_house_test_data.csv"
# Orthogonal columns of unit variance: at lambda L the slopes are max(3 - L, 0) and max(1 - L, 0).
ORTHOGONAL = pd.DataFrame({"x1": [-1, -1, 1, 1], "x2": [-1, 1, -1, 1], "y": [6, 8, 12, 14]})


def load_reference(name):
    """Load the expected values in tests/reference/`name`.json."""
    return json.loads((ROOT / f"tests/reference/{name}.json").read_text())


def make_sales(n=300, seed=0):
    """Generate `n` sales whose price is linear in the features, with log-normal noise."""
    rng = np.random.default_rng(seed)
    area = rng.integers(600, 4000, n)
    rooms = rng.integers(1, 7, n)
    town = rng.integers(3, size=n)
    days = rng.integers(0, 700, n)
    price = 90_000 + 120 * area + 8_000 * rooms + 50_000 * town + 40 * days
    return pd.DataFrame(
        {
            "id": [f"{number:06d}" for number in rng.permutation(9_000)[:n]],
            "date": (np.datetime64("2020-01-01") + days.astype("timedelta64[D]")).astype(str),
            "price": np.round(price * rng.lognormal(0, 0.08, n), -2),
            "area": area,
            "rooms": rooms,
            "town": np.array(["Ash", "Birch", "Cedar"])[town],
        }
    )


def lasso(*args, code=0, stdin=None):
    """Run the CLI in this process, and assert that it exits with `code`."""
    result = CliRunner().invoke(cli, list(map(str, args)), input=stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def lasso_json(*args):
    """Run the CLI with `--json`, and parse stdout as strict JSON."""
    stdout = lasso(*args, "--json").stdout
    return json.loads(stdout, parse_constant=int)  # `int` raises on NaN and Infinity


def lasso_csv(*args, **read_csv_options):
    """Run the CLI, and parse stdout as CSV."""
    return pd.read_csv(io.StringIO(lasso(*args).stdout), **read_csv_options)


def list_coefficients(model):
    return list(model.coefficients.values())


def list_svg_texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter() if node.tag.endswith("text")]
