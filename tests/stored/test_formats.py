"""Files of earlier format versions load and reproduce their recorded outputs."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

import lasso_cli
from lasso_cli import ModelError
from tests.support import lasso_csv

V1_DIRECTORY = Path(__file__).parent / "v1"
CASES = json.loads((V1_DIRECTORY / "cases.json").read_text())
MODEL_NAMES = sorted({case["model"] for case in CASES})
# The release derived this flag from the word "deed" in the column's name, not from a stored check.
NAME_BASED_FLAGS = {("not the usual kind of sale", "deed_date")}
RESTRUCTURED_KEYS = {"format_version", "rows", "design", "spread", "residuals"}


def parse_flags(cell):
    """Return the set of (kind, subject) in one cell of the `flags` column."""
    flags = set()
    for flag in cell.split("; ") if isinstance(cell, str) else ():
        kind, _, subjects = flag.partition(": ")
        flags.update((kind, subject) for subject in subjects.split(", "))
    return flags


def test_cases_cover_every_v1_model():
    json_names = {path.name for path in V1_DIRECTORY.glob("*.json")}
    assert set(MODEL_NAMES) == json_names - {"cases.json", "scales.json"}


@pytest.mark.parametrize("model_name", MODEL_NAMES)
def test_v1_content_survives_migration_and_saving(model_name):
    original = json.loads((V1_DIRECTORY / model_name).read_text())
    lasso_cli.load(V1_DIRECTORY / model_name).save("migrated.json")
    migrated = json.loads(Path("migrated.json").read_text())
    assert migrated["format_version"] == 2
    assert migrated["rows"] == original["rows"] | {"outliers": 0}
    for key in original.keys() - RESTRUCTURED_KEYS:
        assert migrated[key] == original[key], key
    lasso_cli.load("migrated.json").save("reloaded.json")
    assert json.loads(Path("reloaded.json").read_text()) == migrated


@pytest.mark.parametrize("is_resaved", [False, True])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["expected"])
def test_v1_model_reproduces_recorded_output(case, is_resaved):
    model_path = V1_DIRECTORY / case["model"]
    if is_resaved:
        lasso_cli.load(model_path).save("version_2.json")
        model_path = Path("version_2.json")
    actual = lasso_csv("predict", model_path, V1_DIRECTORY / case["data"], *case["arguments"])
    expected = pd.read_csv(V1_DIRECTORY / case["expected"])
    columns = [name for name in expected if name != "flags" and not name.startswith("effect_")]
    pd.testing.assert_frame_equal(actual[columns], expected[columns], rtol=1e-9)
    expected_flags = [parse_flags(cell) - NAME_BASED_FLAGS for cell in expected["flags"]]
    assert list(map(parse_flags, actual["flags"])) == expected_flags
    if "baseline" in expected:
        effects = actual.filter(regex="^(baseline|effect_)")
        is_logged = json.loads(model_path.read_text())["target"]["logged"]
        total = effects.prod(axis=1) if is_logged else effects.sum(axis=1)
        assert total.tolist() == pytest.approx(expected.prediction.tolist(), rel=1e-9)


def test_v1_level_is_imputed_from_category_whose_coefficients_are_zero():
    document = json.loads((V1_DIRECTORY / "districts.json").read_text())
    coefficients, prices = document["coefficients"], []
    district_terms = [name for name in coefficients if re.fullmatch(r"district=[^*]*", name)]
    for value in 0, 1e-300:
        coefficients |= dict.fromkeys(coefficients, value)
        coefficients |= {name: index / 10 for index, name in enumerate(district_terms)}
        Path("model.json").write_text(json.dumps(document))
        prices.append(lasso_csv("predict", "model.json", V1_DIRECTORY / "map_queries.csv"))
    assert prices[0].prediction.nunique() > 1
    assert prices[0].prediction.tolist() == pytest.approx(prices[1].prediction.tolist())


def test_v1_scales_reproduce_recorded_output():
    scales_path = V1_DIRECTORY / "scales.json"
    actual = lasso_csv("normalize", V1_DIRECTORY / "houses.csv", "--scales", scales_path)
    expected = pd.read_csv(V1_DIRECTORY / "scales.csv")
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ('"format_version": 1', '"format_version": 999', "newer.*Upgrade"),
        ("lasso-cli model", "lasso-cli scales", "not a model file"),
        ('"intercept": ', '"intercept": NaN, "x": ', "not valid JSON"),
        ('"intercept": ', '"intercept": "1", "x": ', r"Expected `float`.*intercept"),
        ('"expression": "sqft_living"', "\"expression\": \"open('ran', 'w')\"", "malformed"),
    ],
)
def test_newer_or_corrupt_model_is_rejected_without_executing_code(original, replacement, message):
    model_text = (V1_DIRECTORY / "model.json").read_text()
    Path("model.json").write_text(model_text.replace(original, replacement))
    with pytest.raises(ModelError, match=message):
        lasso_cli.load("model.json")
    assert not Path("ran").exists()
