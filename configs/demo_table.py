"""Print the test scores that demo.yaml writes, with a row for each model."""

import json
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

SCORES_FILE = Path(__file__).parents[1] / "out/scores.json"
MODEL_NAMES = ("plain", "default", "expanded", "with comparables")


def print_scores() -> None:
    document = json.loads(SCORES_FILE.read_text())
    table = Table("model", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in ("median error", "mean error", "within 10%", "RMSE"):
        table.add_column(header, justify="right")
    for name, scores in zip(MODEL_NAMES, reversed(document["models"]), strict=True):
        percentages = [f"{scores[key]:.1f}%" for key in ("mdape", "mape", "ppe10")]
        table.add_row(name, *percentages, f"{scores['rmse']:,.0f}")
    Console().print(table)


if __name__ == "__main__":
    print_scores()
