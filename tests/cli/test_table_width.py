"""Tables keep every value at any terminal width."""

import pytest

from lasso_cli.reporting.page import Page

HEADERS = ["zipcode", "sales", "RMSE", "RSS", "ratio"]
ROWS = [
    ["98004", "1,260", "241,525", "1.1346632e+14", "0.989"],
    ["98005", "37", "156,874", "12,345,678,901", "1.020"],
]


@pytest.fixture
def render_table(capsys, monkeypatch):
    def render_at_width(width, rows=ROWS, label_column_count=1):
        monkeypatch.setenv("COLUMNS", str(width))
        Page().print_table(HEADERS, rows, label_column_count)
        return capsys.readouterr().out

    return render_at_width


@pytest.mark.parametrize("label_column_count", [0, 1, 2])
def test_every_value_stays_on_a_line_with_its_key(render_table, label_column_count):
    for width in range(5, 60):
        lines = render_table(width, label_column_count=label_column_count).splitlines()
        for key, *expected_values in ROWS:
            values = set()
            for line in lines:
                if key in line:
                    values.update(line.split())
            assert values == {key, *expected_values}, width


def test_table_is_split_only_if_it_exceeds_terminal_width(render_table):
    full_width = max(map(len, render_table(200).splitlines()))
    assert render_table(full_width).count("zipcode") == 1
    narrow_output = render_table(full_width - 1)
    assert narrow_output.count("zipcode") == 2
    assert max(map(len, narrow_output.splitlines())) < full_width


def test_long_label_wraps_before_table_is_split(render_table):
    rows = [["detached house on the water with a view", *ROWS[0][1:]]]
    output = render_table(60, rows)
    assert output.count("zipcode") == 1
    assert max(map(len, output.splitlines())) <= 60
    assert set(" ".join(rows[0]).split()) <= set(output.split())
