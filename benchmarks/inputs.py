"""The input files. Generated ones have fixed seeds, and are cached in build/bench/."""

import random
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import synthetic
from settings import Settings

PROJECT_ROOT = Path(__file__).resolve().parents[1]
CACHE_DIRECTORY = PROJECT_ROOT / "build" / "bench"
KC_TRAIN = PROJECT_ROOT / "data" / "kc_house_train_data.csv"
KC_TEST = PROJECT_ROOT / "data" / "kc_house_test_data.csv"
KC_COLUMNS = list(pd.read_csv(KC_TRAIN, nrows=0).columns.drop(["id", "date", "price"]))
# A bare `zipcode` would be a category; the peers read it as one numeric column.
KC_TERMS = ",".join("abs(zipcode)" if name == "zipcode" else name for name in KC_COLUMNS)


def get_or_create(name: str, write: Callable[[Path], object]) -> Path:
    """Return the cached file or directory `name`. On a cache miss, `write` creates it."""
    path = CACHE_DIRECTORY / name
    if not path.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_name(f"temporary-{name}")
        write(temporary_path)
        temporary_path.rename(path)
    return path


def get_resampled_kc(row_count: int) -> Path:
    def write(path: Path) -> None:
        header, *lines = KC_TRAIN.read_bytes().splitlines(keepends=True)
        rng = random.Random(0)
        with path.open("wb") as file:
            file.write(header)
            file.writelines(rng.choice(lines) for _ in range(row_count))

    return get_or_create(f"kc-{row_count}.csv", write)


def get_kc_with_weights_and_folds() -> Path:
    def write(path: Path) -> None:
        sales = pd.read_csv(KC_TRAIN, dtype=str)
        sales["weight"] = np.random.default_rng(0).uniform(0.5, 2, len(sales)).round(2)
        sales["fold"] = np.arange(len(sales)) % 10
        sales.to_csv(path, index=False)

    return get_or_create("kc-weights-folds.csv", write)


def get_city_sales(row_count: int) -> Path:
    def write(path: Path) -> None:
        synthetic.generate_city_sales(row_count).to_csv(path, index=False)

    return get_or_create(f"city-{row_count}.csv", write)


def get_city_roll(parcel_count: int, sale_count: int) -> tuple[Path, Path]:
    """Return a file of parcels without prices, and one of other houses' sales in the same city."""

    def write(directory: Path) -> None:
        houses = synthetic.generate_city_sales(parcel_count + sale_count)
        directory.mkdir(exist_ok=True)
        parcels = houses.head(parcel_count).drop(columns="sale_price")
        parcels.to_csv(directory / "parcels.csv", index=False)
        houses.tail(sale_count).to_csv(directory / "sales.csv", index=False)

    directory = get_or_create(f"city-roll-{parcel_count}-{sale_count}", write)
    return directory / "parcels.csv", directory / "sales.csv"


def get_ames_like_sales() -> Path:
    def write(path: Path) -> None:
        synthetic.generate_ames_like_sales().to_csv(path, index=False)

    return get_or_create("ames-like.csv", write)


def get_localized_copy(source: Path, price_column: str, incomplete_column: str) -> Path:
    """Copy with a title row, `;`, decimal commas, euro prices and `?` in `incomplete_column`."""

    def write(path: Path) -> None:
        sales = pd.read_csv(source)
        sales[price_column] = sales[price_column].map(_format_euros)
        is_missing = sales.index % 97 == 96
        sales[incomplete_column] = sales[incomplete_column].astype(str).mask(is_missing, "?")
        with path.open("w", encoding="utf-8", newline="") as file:
            file.write("Register of sales\n")
            sales.to_csv(file, sep=";", decimal=",", index=False)

    return get_or_create(f"{source.stem}-localized.csv", write)


def get_workbook_copy(settings: Settings, source: Path) -> Path | None:
    """Copy to a workbook. Return None if none is cached and openpyxl is not installed."""
    cached_path = CACHE_DIRECTORY / f"{source.stem}.xlsx"
    command = settings.build_python_peer_command("openpyxl", "write_workbook.py", source)
    if command is None:
        return cached_path if cached_path.exists() else None

    def write(path: Path) -> None:
        subprocess.run([*command, path], check=True)

    return get_or_create(cached_path.name, write)


def _format_euros(amount: float) -> str:
    return f"{amount:,.0f}".replace(",", ".") + ",00 €"
