"""The content hash of model and scales files detects edits, and ignores formatting."""

import json
import re
from pathlib import Path

import pytest

from tests.support import lasso

WRITE_COMMANDS = {
    "model": ["fit", "sales.csv", "-o", "saved.json"],
    "path": ["path", "sales.csv", "--n-lambdas", 3, "-o", "saved.json"],
    "scales": ["normalize", "sales.csv", "--save-scales", "saved.json"],
}
NUMBER_KEYS = {"model": "intercept", "path": "intercept", "scales": "centres"}
parametrize_kinds = pytest.mark.parametrize("kind", WRITE_COMMANDS)


def apply_saved_file(kind, code=0):
    if kind == "scales":
        return lasso("normalize", "sales.csv", "--scales", "saved.json", code=code)
    return lasso("predict", "saved.json", "sales.csv", code=code)


def parse_integral_float(text):
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


@parametrize_kinds
def test_changed_digit_is_rejected(sales, kind):
    lasso(*WRITE_COMMANDS[kind])
    text = Path("saved.json").read_text()
    index = re.search(rf'"{NUMBER_KEYS[kind]}":\D*\d+\.\d\d\d', text).end() - 1
    digit = (int(text[index]) + 1) % 10
    Path("saved.json").write_text(f"{text[:index]}{digit}{text[index + 1 :]}")
    assert "does not match its hash" in apply_saved_file(kind, code=1).stderr


@parametrize_kinds
def test_missing_hash_is_rejected(sales, kind):
    lasso(*WRITE_COMMANDS[kind])
    document = json.loads(Path("saved.json").read_text())
    del document["content_sha256"]
    Path("saved.json").write_text(json.dumps(document))
    assert "content_sha256" in apply_saved_file(kind, code=1).stderr


@parametrize_kinds
def test_reformatted_json_is_accepted(sales, kind):
    sales.rename(columns={"area": "Fläche"}).to_csv("sales.csv", index=False)
    lasso(*WRITE_COMMANDS[kind])
    expected = apply_saved_file(kind).stdout
    document = json.loads(Path("saved.json").read_text(), parse_float=parse_integral_float)
    text = json.dumps(document, indent="\t", sort_keys=True, ensure_ascii=False)
    Path("saved.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert apply_saved_file(kind).stdout == expected
