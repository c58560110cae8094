"""Any input to a parser gives a result or one of our errors.

For a longer search, set FUZZ_EXAMPLES to a few thousand.
"""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lasso_cli
from lasso_cli import LassoError, ModelError
from lasso_cli.cli.config import ConfigReader
from lasso_cli.cli.registry import load_command
from lasso_cli.cli.run import read_steps
from lasso_cli.formula.nodes import FUNCTIONS
from lasso_cli.formula.parser import parse_expression
from lasso_cli.model.effect_table import build_effect_table
from lasso_cli.options import syntax
from lasso_cli.options.jobs import FitOptions
from lasso_cli.options.pricing import PredictOptions
from lasso_cli.persistence.documents import HASH_KEY, compute_content_hash
from lasso_cli.persistence.model_file import format_model
from lasso_cli.persistence.scales_file import read_scales
from lasso_cli.reporting.cells import build_model_cells
from lasso_cli.reporting.effects import print_effects
from lasso_cli.reporting.models import print_model, print_provenance
from tests.support import ROOT, lasso, make_sales

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 150))
CORRUPTION_COUNT = EXAMPLES // 5  # for each file
seeded = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
SALES = make_sales(40)
V1_DIRECTORY = ROOT / "tests/stored/v1"
CORRUPT_VALUES = [
    None,
    -1,
    0,
    3,
    10**400,
    1e300,
    float("nan"),
    True,
    "",
    "cat(x)",
    "(",
    [],
    [[]],
    {},
]


def join_random_tokens(*tokens):
    return st.lists(st.sampled_from(tokens) | st.text(max_size=2), max_size=12).map("".join)


TERMS = st.recursive(
    st.sampled_from(
        ["area", "rooms", "town", "date", "`id`", "0", "2", "1e999", '"Ash"', '"2020-05-01"']
    ),
    lambda inner: st.one_of(
        st.builds(
            "({} {} {})".format, inner, st.sampled_from([*"+-*/^<", "==", "!=", "and", "or"]), inner
        ),
        st.builds("{}({})".format, st.sampled_from([*FUNCTIONS, "-", "not "]), inner),
        st.builds(
            "{}({}, {})".format, st.sampled_from(["pairs", "location", "rooms in "]), inner, inner
        ),
    ),
    max_leaves=4,
)


@seeded
@given(
    join_random_tokens("a", "b c", "1e5", ".", " in ", "not ", "log(", "cat(", *"()[],`\"'+-*/^<=!")
)
def test_term_is_rejected_or_round_trips(text):
    try:
        node = syntax.parse_term(text).node
    except LassoError:
        return
    assert parse_expression(str(node)) == node


@seeded
@given(TERMS, st.sampled_from(["features", "where"]))
def test_well_formed_term_is_rejected_or_fits_saves_and_predicts(text, option):
    try:
        model = lasso_cli.fit(SALES, lambda_=1000, **{option: text})
    except LassoError:
        return
    model.save("model.json")
    assert lasso_cli.load("model.json").predict(SALES).prediction.notna().all()


@seeded
@given(
    join_random_tokens(
        "logspace(", "linspace(", "1e308", "-", "0", "1", "3", "nan", "inf", *",.)=e "
    )
)
def test_option_text_is_parsed_or_rejected(text):
    for options in FitOptions, PredictOptions:
        for name in options.get_declarations():
            with suppress(LassoError):
                assert options.parse_option(name, text)[0] == name


@seeded
@given(
    join_random_tokens(
        "steps:",
        "defaults:",
        "\n",
        "\n- ",
        "\n  ",
        "fit: ",
        "data: ",
        "cv: ",
        "title: ",
        "&a ",
        "*a",
        "<<: ",
        "!!python/name:os.system ",
        *'{}[],2"\0',
    )
)
def test_config_is_parsed_or_rejected_with_file_name(text):
    Path("job.yaml").write_bytes(text.encode())
    config = ConfigReader(Path("job.yaml"))
    for read in (
        lambda: read_steps(config, {}),
        lambda: config.build_invocation(load_command("fit"), {"data": ["a.csv"]}),
    ):
        try:
            read()
        except LassoError as error:
            assert "job.yaml" in str(error)


def corrupt_document(text, rng):
    """Remove or replace one value of a JSON document. A content hash is then recomputed."""
    container = document = json.loads(text)
    if "design" in document and rng.random() < 0.5:  # it holds most of the values
        container = document["design"]
    while True:
        key = rng.choice(list(container) if isinstance(container, dict) else range(len(container)))
        child = container[key]
        if not (isinstance(child, dict | list) and child and rng.random() < 0.85):
            break
        container = child
    container[key] = rng.choice(CORRUPT_VALUES)
    if rng.random() < 0.2:
        del container[key]
    if HASH_KEY in document and key != HASH_KEY:
        document[HASH_KEY] = compute_content_hash(document)
    return json.dumps(document)


def count_rejected_corruptions(model_text, data):
    """Load and use corrupted copies of a model. Loading may raise only ModelError."""
    rng, rejected_count = random.Random(0), 0
    for _ in range(CORRUPTION_COUNT):
        Path("model.json").write_text(corrupt_document(model_text, rng))
        try:
            model = lasso_cli.load("model.json")
        except ModelError:
            rejected_count += 1
            continue
        print_model(model)
        print_provenance(model)
        build_model_cells(model)
        format_model(model)
        with suppress(LassoError):
            model.predict(data, **({} if model.is_path else {"explain": True, "interval": 0.9}))
        with suppress(LassoError):
            model.evaluate(data, as_of="2021-07-15" if model.calendar.units else None)
        if not model.is_path:
            with suppress(ModelError):
                print_effects(model, build_effect_table(model))
    return rejected_count


@pytest.mark.parametrize("name", ["model", "expanded", "path", "timed", "mixed"])
def test_corrupt_v1_model_is_rejected_or_usable(name):
    data_name = {"timed": "made_up.csv", "mixed": "mixed_sales.csv"}.get(name, "houses.csv")
    model_text = (V1_DIRECTORY / f"{name}.json").read_text()
    assert count_rejected_corruptions(model_text, V1_DIRECTORY / data_name) > CORRUPTION_COUNT / 2


@pytest.mark.parametrize(
    ("fit", "options"),
    [
        (lasso_cli.fit, {"holdout": 0.2, "where": "rooms > 1"}),
        (lasso_cli.fit, {"expand": True}),
        (lasso_cli.path, {"cv": 3, "n_lambdas": 4}),
    ],
    ids=["robust", "expanded", "path"],
)
def test_corrupt_v2_model_with_valid_hash_is_rejected_or_usable(fit, options):
    sales = make_sales(250)
    sales["lat"], sales["long"] = np.random.default_rng(0).normal(47, 0.1, (2, len(sales)))
    sales.loc[:20, "rooms"] = np.nan
    assert (
        count_rejected_corruptions(format_model(fit(sales, **options)), sales)
        > CORRUPTION_COUNT / 2
    )


@pytest.mark.parametrize("version", [1, 2])
def test_corrupt_scales_file_is_rejected_or_usable(version):
    data, scales_path = V1_DIRECTORY / "houses.csv", V1_DIRECTORY / "scales.json"
    if version == 2:
        scales_path = Path("original.json")
        lasso_cli.normalize(data, add_constant=True).save_scales(scales_path)
    rng, rejected_count = random.Random(0), 0
    for _ in range(CORRUPTION_COUNT):
        Path("scales.json").write_text(corrupt_document(scales_path.read_text(), rng))
        try:
            read_scales(Path("scales.json"))
        except ModelError:
            rejected_count += 1
        else:
            lasso("normalize", data, "--scales", "scales.json")
    assert rejected_count > CORRUPTION_COUNT / 2
