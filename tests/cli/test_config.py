"""YAML configs, for `--config` and for `lasso run`."""

import shlex
import textwrap
from pathlib import Path

import pytest

from tests.support import lasso, lasso_json

FIT_FLAGS = shlex.split(
    "--features rooms,pairs(area,rooms),no --l1-penalty 1e7,1e5 --cv 10 --seed 10 "
    "--penalty-factor rooms=0 --no-log-target --test sales.csv"
)
EQUIVALENT_YAML = """\
data: ../sales.csv
features: [rooms, pairs(area, rooms), no]
l1-penalty: [1e7, 1e5]
cv: 10
seed: 010
penalty_factor: {rooms: 0}
no_log_target: yes
test: ../sales.csv
"""


def write_config(text, name="job.yaml", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding=encoding)
    return name


def run_fit_steps(text):
    """Run a config of `fit` steps, and return the options that each step used."""
    steps = lasso_json("run", write_config(text))["steps"]
    return [step["result"]["options"] for step in steps]


@pytest.mark.parametrize("format_flags", [[], ["--json"]])
def test_yaml_matches_flags_from_any_working_directory(sales, format_flags, tmp_path, monkeypatch):
    sales.assign(no=["?", *range(299)]).to_csv("sales.csv", index=False)
    expected = lasso("fit", "sales.csv", *FIT_FLAGS, *format_flags)
    fit_config = tmp_path / write_config(EQUIVALENT_YAML, "configs/fit.yaml")
    step_options = textwrap.indent(f"{EQUIVALENT_YAML}json: {bool(format_flags)}\n", "    ")
    run_config = tmp_path / write_config(f"steps:\n- fit:\n{step_options}", "configs/run.yaml")
    monkeypatch.chdir("/")
    for result in lasso("fit", "--config", fit_config, *format_flags), lasso("run", run_config):
        assert result.stdout == expected.stdout
        assert result.stderr == expected.stderr


def test_flags_override_config(sales):
    config = write_config("data: missing.csv\nl1_penalty: 5\nlog_target: true\nfeatures: area")
    model = lasso_json("fit", "sales.csv", "--config", config, "--lambda", 7, "--no-log-target")
    assert model["lambda"] == 7
    assert model["target"]["logged"] is False
    assert list(model["coefficients"]) == ["area"]


def test_steps_inherit_defaults_and_read_earlier_outputs(sales):
    config = write_config("""
defaults: {data: sales.csv, lambda: 5, features: area}
steps:
  - fit: &first {title: "[red]First", output: out/a.json, lambda: null, cv: 3}
  - fit: {<<: *first, output: out/b.json, cv: 4}
  - predict: {model: out/b.json}
""")
    stdout = lasso("run", config).stdout
    assert "[red]First" in stdout
    assert "in 4-fold" in stdout
    assert "id,prediction,flags" in stdout


def test_merge_list_prefers_own_keys_then_earlier_mappings(sales):
    options = run_fit_steps("""
defaults: {data: sales.csv}
steps:
  - fit: &a {cv: 3, seed: 1}
  - fit: &b {cv: 4, seed: 2, n-lambdas: 5}
  - fit: {<<: [*a, *b]}
  - fit: {<<: [*b, *a]}
  - fit: {seed: 9, <<: [*a, *b], n_lambdas: 6}
""")
    actual = [(item["cv"], item["seed"], item["n_lambdas"]) for item in options[2:]]
    assert actual == [(3, 1, 5), (4, 2, 5), (3, 9, 6)]


def test_chained_merges_are_resolved_depth_first(sales):
    options = run_fit_steps("""
defaults: {data: sales.csv}
steps:
  - fit: &base {cv: 3, seed: 1, n_lambdas: 5}
  - fit: &derived {<<: *base, seed: 2}
  - fit: &other {cv: 4, seed: 3}
  - fit: {<<: [*derived, *other]}
""")
    assert (options[-1]["cv"], options[-1]["seed"], options[-1]["n_lambdas"]) == (3, 2, 5)


def test_cyclic_merge_terminates(sales):
    config = write_config("&root {data: sales.csv, lambda: 7, <<: *root}")
    assert lasso_json("fit", "--config", config)["lambda"] == 7


def test_long_chain_of_repeated_merges_is_not_expanded_exponentially(sales):
    mappings = ["&m0 {lambda: 7}"]
    for index in range(2_000):
        mappings.append(f"&m{index + 1} {{<<: [*m{index}, *m{index}]}}")
    config = write_config(f"data: sales.csv\n<<: [{', '.join(mappings)}]")
    assert lasso_json("fit", "--config", config)["lambda"] == 7


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_encodings_are_decoded(sales, encoding):
    sales.rename(columns={"area": "Fläche"}).to_csv("sales.csv", index=False)
    config = write_config("data: sales.csv\r\nfeatures: Fläche\r\n", encoding=encoding)
    assert list(lasso_json("fit", "--config", config)["coefficients"]) == ["Fläche"]


@pytest.mark.parametrize(
    ("step", "expected_message"),
    [
        ("fit: {lamda: 1}", "takes no key `lamda`. Did you mean `lambda`?"),
        ("fit: {cv: 2.7}", "`cv`: `2.7` is not an integer"),
        ("fit: {cv: 2, CV: 3}", "appears twice"),
        ("fit: {features: [log(]}", "`features`"),
        ("fit: {tolerance: 1}", "`tolerance` needs"),
        ("fit: {features: [[a]]}", "single value"),
        ("fit: {<<: [{cv: 2}, 3]}", "`<<` must be a mapping"),
        ("fit: {<<: {<<: {lamda: 1}}}", "takes no key `lamda`"),
        ("fit: {<<: {cv: 2}, <<: {seed: 1}}", "`<<` appears twice"),
        ("fti: {}", "Did you mean `fit`?"),
        ("predict: {model: none.json}", "the `model` file none.json does not exist"),
        ("predict: {}", "MODEL"),
        ("fit: {output: sales.csv}", "is an input"),
        ("fit: {cv: 2}}", "not valid YAML"),
        ("\tfit: {}", "not tabs"),
    ],
)
def test_invalid_step_is_reported_with_line_number_before_any_step_runs(
    sales, step, expected_message
):
    valid_prefix = "defaults: {data: sales.csv}\nsteps:\n- fit: {output: first.json}\n"
    stderr = lasso("run", write_config(f"{valid_prefix}- {step}"), code=1).stderr
    assert "job.yaml, line 4" in stderr
    assert expected_message in stderr
    assert not Path("first.json").exists()


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        pytest.param("#" * 1_000_001, "larger than 1,000,000 bytes", id="file size"),
        pytest.param("[" * 5000, "too deeply", id="nesting depth"),
        pytest.param("", "empty", id="empty"),
        pytest.param(
            f"defaults: {{data: job.yaml, target: {'a' * 99_000}}}\nsteps:\n" + "- fit:\n" * 60,
            "exceeds the limit of 5,000,000",
            id="expanded defaults",
        ),
        pytest.param(
            f"steps:\n- fit: &a {{data: job.yaml, <<: [&b {{}}{', *b' * 6_000}]}}\n"
            + "- fit: {<<: *a}\n" * 900,
            "exceeds the limit of 5,000,000",
            id="expanded merges",
        ),
    ],
)
def test_config_outside_size_limits_is_rejected(text, expected_message):
    assert expected_message in lasso("run", write_config(text), code=1).stderr


def test_flag_drops_conflicting_config_key(sales):
    config = write_config('{"data": "sales.csv", "n_lambdas": 5}', "job.json")
    assert lasso_json("fit", "--config", config, "--lambda", 3)["lambda"] == 3


def test_exit_code_distinguishes_invalid_flag_from_invalid_config(sales):
    config = write_config('{"data": "sales.csv", "n_lambdas": 5}', "job.json")
    assert "needs --solver" in lasso("fit", "--config", config, "--tolerance", 1, code=2).stderr
    assert "is an input" in lasso("fit", "--config", config, "-o", config, code=2).stderr
    invalid_config = write_config("tolerance: 1")
    assert "job.yaml" in lasso("fit", "sales.csv", "--config", invalid_config, code=1).stderr


def test_default_must_apply_to_at_least_one_step(sales):
    text = "defaults: {data: sales.csv, seed: 1}\nsteps:\n- fit: {lambda: 1}\n"
    assert "`seed` has no effect on any step" in lasso("run", write_config(text), code=1).stderr
    assert [options["seed"] for options in run_fit_steps(text + "- fit:")] == [0, 1]


def test_failed_run_prints_no_partial_json(sales):
    config = write_config("defaults: {data: sales.csv}\nsteps:\n- fit:\n- fit: {features: unknown}")
    result = lasso("run", config, "--json", code=1)
    assert result.stdout == ""
    assert "step 2 (fit)" in result.stderr


def test_run_suggests_config_flag_for_single_command_file():
    assert "--config job.yaml" in lasso("run", write_config("data: a.csv"), code=1).stderr
