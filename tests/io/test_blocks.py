import random

import pytest

from lasso_cli.errors import DataError
from lasso_cli.io import spool, start_workers
from lasso_cli.threads import MAX_THREADS

CELL_CHOICES = [
    ["1", "2", "300", "70000", ""],
    ["1.5", "2.250", "3", "1e3", "-0.0"],
    ["1.250", "650.000", "12"],
    ["1,250", "7"],
    ["True", "False", ""],
    ["01/02/2015", "03/04/2015"],
    ["20141013", "20150101"],
    ["Ash", '"a;\r\nb"', '5" pipe', "None", "NA", "é"],
]
ANOMALIES = ["?", "2,5", "2.5", "2A", "13/02/2015", "inf", "yes", " ", "1" * 20, "Elm", '"7"', "+4"]


def describe_table(table):
    results = [table.row_count, table.notes, table.day_first]
    for name in table.column_names:
        results += [table.get_kind(name), table.get_invalid_cells(name), table.get_text(name)]
        for accessor in (table.get_numbers, table.get_dates, table.get_labels):
            try:
                results.append(accessor(name))
            except DataError as error:
                results.append(str(error))
    return results


@pytest.mark.parametrize("seed", range(25))
def test_result_is_independent_of_block_size_thread_count_and_spooling(
    read_sources, set_block_size, monkeypatch, seed
):
    rng = random.Random(seed)
    column_choices, end = rng.sample(CELL_CHOICES, 3), rng.choice(["\n", "\r\n", "\r"])
    rows = [[str(row), *map(rng.choice, column_choices)] for row in range(100)]
    for _ in range(3):
        rng.choice(rows)[rng.randint(1, 3)] = rng.choice(ANOMALIES)
    rows.insert(rng.randrange(100), [])
    content = end.join(["n;a;b;c", *map(";".join, rows), "Total;1;;"])
    expected = describe_table(read_sources(content, verbatim=bool))
    set_block_size(rng.randint(50, 600))
    monkeypatch.setattr(spool, "MAX_MEMORY_BYTES", 5000)
    monkeypatch.setattr("lasso_cli.threads.MAX_THREADS", 1 + seed % 2)
    with start_workers() as threads:
        assert describe_table(read_sources(content, verbatim=bool, workers=threads)) == expected


@pytest.mark.parametrize(
    ("typical", "anomaly", "expected"),
    [
        ("3", "2.5", (3, 2.5)),
        ("3", "?", (3, None)),
        ("1.200", "1.200,5", (1200, 1200.5)),
        ("01/02/2015", "13/02/2015", ("2015-02-01", "2015-02-13")),
        ("Ash", "Évry", ("Ash", "Évry")),
    ],
)
@pytest.mark.parametrize("row", [0, 7999])
def test_anomaly_position_does_not_change_the_result(
    read_sources, set_block_size, monkeypatch, typical, anomaly, expected, row
):
    set_block_size(20_000)
    monkeypatch.setattr("lasso_cli.io.streams.PIECE_BYTES", 1000)
    content = "number;x\n" + "".join(
        f"{i:08};{anomaly if i == row else typical}\n" for i in range(8000)
    )
    assert read_sources(content.encode("cp1252")).to_dict()["x"] == [
        expected[i == row] for i in range(8000)
    ]


def test_chunks_are_ordered_and_have_line_numbers(read_sources, set_block_size):
    set_block_size(100)
    table = read_sources("a,b\r\n" + "".join(f'{i},"x\r\ny"\r\n\r\n' for i in range(100)))
    results = list(
        table.map_chunks(lambda c: (c.first_row, c.get_numbers("A")[0], c.locate_row(0)), "")
    )
    assert len(results) > 5
    assert results == [(row, row, f"a.csv, line {2 + 3 * row}") for row, _, _ in results]


def test_earliest_error_is_reported(read_sources, set_block_size):
    set_block_size(100)
    with pytest.raises(DataError, match="line 202 has too few cells"):
        read_sources("a,b\n" + "1,2\n" * 200 + "1\n" + "1,2\n" * 30 + "1,2,3\n", "")


def test_progress_is_monotonic_and_lookahead_is_bounded(read_sources, set_block_size):
    set_block_size(100)
    reports, started = [], []
    with start_workers(progress=lambda *report: reports.append(report)) as threads:
        table = read_sources("a,b\n" + "1,2\n" * 1000, workers=threads)
        results = table.map_chunks(started.append, "Fitting")
        next(results)
        assert len(started) <= MAX_THREADS + 1
        list(results)
    for label in ("Reading", "Fitting"):
        fractions = [fraction for name, fraction in reports if name == label]
        assert fractions == sorted(fractions)
        assert fractions[-1] == 1
