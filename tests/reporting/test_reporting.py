import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lasso_cli
from lasso_cli.inference.names import rank_label_name
from lasso_cli.model.effects import iter_effect_curves
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.pricing import PredictOptions
from lasso_cli.reporting.explanations import print_explanations
from lasso_cli.reporting.messages import print_notes
from lasso_cli.reporting.plots import plot_model
from lasso_cli.reporting.plots.paths import adjust_label_heights
from lasso_cli.workflows.predict import predict_prices
from tests.support import lasso, list_svg_texts, make_sales


def test_user_text_is_escaped_in_terminal_csv_and_plot(sales):
    sales["town"] = sales.town.map({"Ash": "[red]", "Birch": "+1+1", "Cedar": "a\x1b[2Jb"})
    sales.rename(columns={"area": "=1+1", "rooms": "$x^$"}).assign(id="@SUM(A1)").to_csv(
        "sales.csv", index=False
    )
    result = lasso("path", "sales.csv", "--lambda", "1,10", "--plot", "plot.svg")
    assert "town=[red]" in result.stdout and "\x1b" not in result.output
    assert {"=1+1", "$x^$"} <= set(list_svg_texts(Path("plot.svg").read_bytes()))
    lasso("fit", "sales.csv", "--lambda", 1, "-o", "model.json")
    for call in (
        ["show", "model.json"],
        ["predict", "model.json", "sales.csv"],
        ["normalize", "sales.csv"],
    ):
        lasso(*call, "-o", "out.csv")
        cells = [
            cell for row in csv.reader(Path("out.csv").read_text().splitlines()) for cell in row
        ]
        assert any(cell.startswith(("'=", "'@")) for cell in cells)
        assert not any(cell.startswith(("=", "@")) or "\x1b" in cell for cell in cells)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (
            ["fit", "sales.csv", "--no-robust"],
            {"Coefficient paths", "Cross-validation MSE", "± one standard error", "area"},
        ),
        (["fit", "sales.csv", "--lambda", 100], {"The largest terms at λ = 100"}),
        (["fit", "sales.csv", "--features", "none"], {"effect of one SD on price"}),
        (["fit", "sales.csv", "--select", "bic"], {"BIC"}),
        (
            ["path", "sales.csv", "--plot-x", "l1-norm", "--lambda", "0,10,1e4"],
            {"L1 norm of the coefficients"},
        ),
        (["evaluate", "path.json", "sales.csv"], {"Error at each penalty"}),
        (
            ["evaluate", "path.json", "sales.csv", "--lambda-index", 50],
            {"Predicted against actual", "Ratio against price"},
        ),
    ],
)
def test_plots_have_expected_panels_and_are_deterministic(sales, call, expected):
    lasso("path", "sales.csv", "-o", "path.json")
    for name in "a.svg", "b.svg":
        lasso(*call, "--plot", name)
    assert expected <= set(list_svg_texts(Path("a.svg").read_bytes()))
    assert Path("a.svg").read_bytes() == Path("b.svg").read_bytes()


@pytest.mark.parametrize(("suffix", "magic"), [(".png", b"\x89PNG"), (".PDF", b"%PDF")])
def test_suffix_selects_plot_format(sales, suffix, magic):
    assert plot_model(lasso_cli.fit(sales), suffix, None).startswith(magic)


def test_expanded_model_is_shown_by_source_column_with_map(kc_expanded):
    kc_expanded.save("model.json")
    stdout = lasso("show", "model.json", "--plot", "plot.svg").stdout
    assert "source column" in stdout and len(stdout.splitlines()) < 50
    assert {
        "location (0 is the average sale)",
        "lat",
        "long",
        "grade",
    } <= set(list_svg_texts(Path("plot.svg").read_bytes()))


def test_labels_are_separated_within_axes():
    heights = adjust_label_heights(np.array([0.5, 0.5, 0.5, 0.99, 1]), min_gap=0.1)
    assert np.diff(heights).min() >= 0.1 - 1e-12 and heights.min() >= 0 and heights.max() <= 1


@pytest.mark.parametrize("logged", [False, True])
def test_explanation_accumulates_to_price(sales, capsys, logged):
    model, options = (
        lasso_cli.fit(sales, log_target=logged),
        PredictOptions.from_values({"explain": True}),
    )
    with predict_prices(
        Predictor.from_model(model, options), [sales[:1]], options, rank_label_name, keeps_text=True
    ) as predictions:
        print_explanations(predictions)
    lines, price = (
        capsys.readouterr().out.strip().splitlines(),
        model.predict(sales[:1]).prediction[0],
    )
    assert lines[0].startswith("Each line compares")
    assert f"id {sales.id[0]}: {price:,.0f}" in lines and lines[-1].endswith(f"{price:,.0f}")
    assert any(line.startswith(f"town = {sales.town[0]} ") for line in lines)


def test_long_level_labels_are_preserved_in_plot(sales):
    long = {"Ash": "Detached house, not on the water", "Birch": "Detached house, on the water"}
    sales.replace(long).to_csv("long.csv", index=False)
    lasso("fit", "long.csv", "--expand", "--plot", "effects.svg")
    assert set(long.values()) <= set(list_svg_texts(Path("effects.svg").read_bytes()))


def test_effect_curve_equals_partial_dependence(sales):
    terms = "log(area), crowding = rooms/(date - 2000)"
    sales["price"] *= 1 + sales.area / 4000 * (sales.town == "Ash")
    options = {"lambda_": 1e-4, "penalty_factor": "rooms=0"}  # or `crowding` may replace it
    model = lasso_cli.fit(sales, expand=True, add_features=terms, **options)
    curves = {effect.input.name: effect for effect in iter_effect_curves(model)}
    assert "log(area)" not in curves and curves["rooms"].held_inputs == ["crowding"]
    area = curves["area"]
    values, changes = area.values[::20], area.changes[::20]
    mean_logs = [np.log(model.predict(sales.assign(area=x)).prediction).mean() for x in values]
    assert np.ptp(mean_logs - changes) < 0.002 < np.ptp(area.changes)


def test_ratio_outside_plot_limits_is_marked():
    sales = make_sales(2000)
    lasso_cli.fit(sales).save("model.json")
    sales.loc[0, "price"] *= 30
    sales.to_csv("wild.csv", index=False)
    lasso("evaluate", "model.json", "wild.csv", "--plot", "ratios.svg")
    assert "off the scale" in list_svg_texts(Path("ratios.svg").read_bytes())


def test_expanded_path_lists_only_columns_without_terms_as_unused(sales):
    stdout = lasso("path", "sales.csv", "--expand", "--lambda", 0.15).stdout
    assert "Never in the model: date, rooms, town\n" in stdout


def test_quoted_option_in_note_is_not_wrapped(capsys):
    print_notes([f"{'word ' * 13}add --exclude 'Deed Type,Qual Code'."])
    assert capsys.readouterr().err.splitlines()[1] == "  --exclude 'Deed Type,Qual Code'."


def test_failing_groups_are_shown_when_table_is_truncated():
    groups = np.repeat(np.arange(110), 7)[1:]  # the first is the smallest
    sales = pd.DataFrame({"group": groups, "price": 100, "value": np.where(groups, 100, 150)})
    sales.to_csv("sales.csv", index=False)
    Path("model.csv").write_text("term,coefficient\nvalue,1\n")
    stdout = lasso("evaluate", "model.csv", "sales.csv", "--by", "group").stdout
    assert "1.500*" in stdout and "Not shown: 10 groups, of which 0 fail" in stdout


def test_plot_counts_omitted_rare_levels(sales):
    sales.loc[:3, "town"] = ["Dale", "Dale", "Elm", "Elm"]
    drawn = list_svg_texts(plot_model(lasso_cli.fit(sales, expand=True), ".svg", None))
    assert "not drawn: 2 with under 5 sales" in drawn
