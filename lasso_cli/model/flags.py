"""The flags of some priced rows: the model's checks, and those of the price itself."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from lasso_cli.array_types import Floats, Mask
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.model.predictor import Predictor
from lasso_cli.model.reliability import OUTSIDE_RANGE

# Rows by kind of flag and subject. The subject None counts the rows with any flag of that kind.
FlagCounts = Counter[tuple[str, str | None]]


@dataclass(frozen=True, eq=False)
class RowFlags:
    row_count: int
    masks: dict[str, dict[str, Mask]]  # by kind, and then by subject

    @classmethod
    def from_prices(
        cls, predictor: Predictor, evaluator: Evaluator, prices: Floats, *, is_strict: bool = False
    ) -> RowFlags:
        """`prices` is (k, n). `is_strict` also applies the checks that are usual."""
        flags, target = cls(evaluator.row_count, {}), predictor.target
        with np.errstate(over="ignore", invalid="ignore"):
            for check in predictor.checks:
                is_applied = is_strict or not check.is_usual
                if is_applied and predictor.used_columns.issuperset(check.columns):
                    rows = evaluator.evaluate_numbers(check.expression) > 0
                    flags.add_flag(check.kind, rows, check.subject)
        valuation = predictor.valuation_date
        if valuation and valuation.is_out_of_range and predictor.model:
            for name in predictor.model.calendar.units:
                if name in predictor.used_columns:
                    flags.add_flag(OUTSIDE_RANGE, np.ones(evaluator.row_count, bool), name)
        if target.is_price:
            lowest, highest = prices.min(axis=0), prices.max(axis=0)
            flags.add_flag("price not positive", lowest <= 0)
            flags.add_flag("price below any sale", (lowest > 0) & (lowest < target.low))
            flags.add_flag("price above any sale", highest > target.high)
        flags.add_flag("no price", ~np.isfinite(prices).all(axis=0))
        return flags

    def add_flag(self, kind: str, rows: Mask, subject: str = "") -> None:
        if rows.any():
            masks = self.masks.setdefault(kind, {})
            masks[subject] = masks[subject] | rows if subject in masks else rows

    def count_rows(self) -> FlagCounts:
        counts = FlagCounts()
        for kind, masks in self.masks.items():
            counts[kind, None] = int(np.any(list(masks.values()), axis=0).sum())
            counts.update({(kind, name): int(rows.sum()) for name, rows in masks.items() if name})
        return counts

    def format_rows(self) -> list[str]:
        texts = [""] * self.row_count
        for kind, masks in sorted(self.masks.items()):
            subjects_by_row = defaultdict(list)
            for subject, rows in masks.items():
                for row in np.flatnonzero(rows).tolist():
                    subjects_by_row[row].append(subject)
            for row, subjects in subjects_by_row.items():
                text = f"{kind}: {', '.join(subjects)}" if subjects[0] else kind
                texts[row] = f"{texts[row]}; {text}" if texts[row] else text
        return texts
