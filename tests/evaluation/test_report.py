"""`lasso report`, and user-supplied text in its page and in workbooks."""

import base64
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import openpyxl
import pytest

import lasso_cli
from tests.support import lasso, lasso_json, make_sales

SCRIPT = "<script>alert(1)</script>"
SQL = '"; DROP TABLE'
FORMULA = "=1+{{ 1 }}"
SECTIONS = ["Summary", "Data", "Accuracy", "Ratio study", "Effects", "Price index"]


class ParsedPage(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements = []
        self.texts = []  # (the last opened tag, text)
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        if data.strip():
            self.texts.append((self.elements[-1][0], data.strip()))

    def list_texts(self, tag):
        return [text for parent, text in self.texts if parent == tag]

    def get_next_text(self, label):
        texts = [text for _, text in self.texts]
        return texts[texts.index(label) + 1]


@pytest.fixture
def model(sales):
    model = lasso_cli.fit("sales.csv", holdout=0.3, exclude="rooms")
    model.save("model.json")
    return model


def test_report_is_self_contained_and_agrees_with_evaluate(model, tmp_path):
    arguments = tmp_path / "model.json", tmp_path / "sales.csv", "--where", "area < 3500"
    lasso("report", *arguments, "-o", "report.html")
    page = ParsedPage("report.html")
    expected = lasso_json("evaluate", *arguments)
    assert page.list_texts("h2") == [*SECTIONS, "Diagnostics", "Provenance"]
    assert "By town" in page.list_texts("h3")
    assert page.list_texts("strong")[4::2] == [
        f"{expected['median_ratio']:.3f}",
        f"{expected['cod']:.1f}",
    ]
    assert page.get_next_text("scored") == str(expected["n"])
    assert page.get_next_text("fitted") == str(model.rows.used - model.rows.outliers)
    assert model.inputs[0].sha256 in page.get_next_text("Ratio study input")

    for tag, attributes in page.elements:
        assert attributes.get("href", "#").startswith(("#", "data:"))
        if "src" in attributes:
            image = base64.b64decode(attributes["src"].removeprefix("data:image/png;base64,"))
            assert tag == "img" and image.startswith(b"\x89PNG")
    source = Path("report.html").read_text(encoding="utf-8")
    assert not re.search(r"url\(|@import|https?:", source)
    assert str(tmp_path) not in source


def test_report_without_data_is_same_from_yaml_and_python(model):
    Path("job.yaml").write_text("steps:\n  - report: {model: model.json, output: yaml.html}\n")
    [step] = json.loads(lasso("run", "job.yaml", "--json").stdout)["steps"]
    model.write_report("python.html")
    page = ParsedPage(step["result"]["report"])
    assert "Ratio study" not in page.list_texts("h2")
    assert page.list_texts("strong")[0] == f"{model.scores['test']['mdape']:.1f}%"
    assert page.list_texts("td") == ParsedPage("python.html").list_texts("td")


def test_report_on_assessed_values_has_no_model_sections(sales):
    sales.assign(assessed=sales.price).to_csv("roll.csv", index=False)
    Path("model.csv").write_text("term,coefficient\nassessed,1\n")
    lasso("report", "model.csv", "roll.csv", "-o", "report.html")
    page = ParsedPage("report.html")
    assert page.list_texts("h2") == [*SECTIONS[:4], "Diagnostics", "Provenance"]
    assert any(text.startswith("Ratios bunch at 1") for text in page.list_texts("li"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "needs a file to write"),
        (("-o", "report.csv"), "must end in .html"),
        (("-o", "report.html", "--by", "town"), "--by needs sales"),
    ],
)
def test_invalid_report_options_are_rejected(model, arguments, message):
    assert message in lasso("report", "model.json", *arguments, code=2).stderr


def test_failed_report_leaves_files_unchanged(model):
    Path("report.html").write_text("before")
    result = lasso("report", "model.json", "missing.csv", "-o", "report.html", code=1)
    assert "missing.csv" in result.stderr
    assert Path("report.html").read_text() == "before"
    Path("link.html").symlink_to("model.json")
    assert "is an input" in lasso("report", "model.json", "-o", "link.html", code=2).stderr


@pytest.mark.parametrize("column", [SCRIPT, SQL])
def test_markup_in_columns_and_levels_stays_text(column):
    levels = {"Ash": SCRIPT, "Birch": SQL, "Cedar": FORMULA}
    sales = make_sales().replace({"town": levels}).rename(columns={"town": column})
    sales.drop(columns=["date", "rooms"]).to_csv("sales.csv", index=False)
    lasso("fit", "sales.csv", "-o", "model.json")
    arguments = "model.json", "sales.csv", "--by", column

    lasso("report", *arguments, "-o", "report.html")
    page = ParsedPage("report.html")
    assert "script" not in [tag for tag, _ in page.elements]
    assert {column, *levels.values()} <= set(page.list_texts("td"))
    assert column in page.list_texts("th")
    descriptions = [attributes.get("alt") for _, attributes in page.elements]
    assert f"The median ratio and COD by {column}" in descriptions

    lasso("evaluate", *arguments, "-o", "scores.xlsx")
    lasso("show", "model.json", "--effects", "-o", "effects.xlsx")
    expected_by_file = {
        "scores.xlsx": {f"{column}={level}" for level in levels.values()},
        "effects.xlsx": {column, *levels.values()},
    }
    for file, expected in expected_by_file.items():
        cells = [cell for row in openpyxl.load_workbook(file).active for cell in row]
        assert expected <= {cell.value for cell in cells if cell.data_type == "s"}
