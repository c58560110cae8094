"""The markets that markets.tsv lists, and the training and test files of each."""

import csv
import gzip
import random
from dataclasses import dataclass, replace
from pathlib import Path

INDEX_FILE_NAME = "markets.tsv"
TRAIN_FILE_NAME = "train.csv.gz"
TEST_FILE_NAME = "test.csv.gz"
VALIDATION_SHARE = 0.2
VALIDATION_SEED = 0


@dataclass(frozen=True)
class Market:
    """A row of markets.tsv. A column name is empty if the market has no such column."""

    name: str
    directory: Path
    target: str
    latitude: str
    longitude: str
    date: str
    categorical: tuple[str, ...]
    lightgbm_mae: float

    @property
    def listed_columns(self) -> set[str]:
        return {self.target, self.latitude, self.longitude, self.date, *self.categorical} - {""}


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Dataset:
    """The files to fit and to score. `row_count` is that of the market's whole training file."""

    market: Market
    train_path: Path
    test_path: Path
    test_prices: list[float]
    row_count: int


def read_markets(directory: Path) -> list[Market]:
    markets = []
    with (directory / INDEX_FILE_NAME).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            market = Market(
                name=row["market"],
                directory=directory / row["market"],
                target=row["target"],
                latitude=row["latitude"],
                longitude=row["longitude"],
                date=row["date"],
                categorical=tuple(filter(None, row["categorical"].split(","))),
                lightgbm_mae=float(row["lightgbm_mae"]),
            )
            markets.append(market)
    return markets


def prepare_dataset(
    market: Market, output_directory: Path, *, anonymize: bool, validation: bool
) -> Dataset:
    """Use the market's own files, or write modified copies to `output_directory`.

    With `validation`, the market's test file is not opened.
    """
    train = _read_table(market.directory / TRAIN_FILE_NAME)
    row_count = len(train.rows)
    if validation:
        train, test = _split_table(train)
    else:
        test = _read_table(market.directory / TEST_FILE_NAME)
    if anonymize:
        new_names = _build_anonymous_names(train.header, market.listed_columns)
        train = _rename_columns(train, new_names)
        test = _rename_columns(test, new_names)

    data_directory = market.directory
    if anonymize or validation:
        data_directory = output_directory
        _write_table(train, data_directory / TRAIN_FILE_NAME)
        _write_table(test, data_directory / TEST_FILE_NAME)
    target_index = test.header.index(market.target)
    return Dataset(
        market,
        train_path=data_directory / TRAIN_FILE_NAME,
        test_path=data_directory / TEST_FILE_NAME,
        test_prices=[float(row[target_index]) for row in test.rows],
        row_count=row_count,
    )


def _split_table(table: Table) -> tuple[Table, Table]:
    """Return the training rows and the validation rows, each in its original order."""
    row_count = len(table.rows)
    rng = random.Random(VALIDATION_SEED)
    validation_indices = set(rng.sample(range(row_count), round(VALIDATION_SHARE * row_count)))
    train_rows = []
    validation_rows = []
    for index, row in enumerate(table.rows):
        if index in validation_indices:
            validation_rows.append(row)
        else:
            train_rows.append(row)
    return replace(table, rows=train_rows), replace(table, rows=validation_rows)


def _build_anonymous_names(header: list[str], listed_columns: set[str]) -> dict[str, str]:
    unlisted_columns = [name for name in header if name not in listed_columns]
    return {name: f"c{number}" for number, name in enumerate(unlisted_columns, start=1)}


def _rename_columns(table: Table, new_names: dict[str, str]) -> Table:
    return replace(table, header=[new_names.get(name, name) for name in table.header])


def _read_table(path: Path) -> Table:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return Table(header, rows)


def _write_table(table: Table, path: Path) -> None:
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([table.header, *table.rows])
