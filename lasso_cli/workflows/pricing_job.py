"""The output rows of `predict` for one chunk."""

from dataclasses import dataclass, field

import numpy as np

from lasso_cli.array_types import Cells, Floats, Indices
from lasso_cli.comparables.valuation import Valuation, compute_valuation
from lasso_cli.errors import DataError
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.nodes import Node
from lasso_cli.io import Chunk
from lasso_cli.io.chunk_subset import select_chunk_rows
from lasso_cli.model.flags import FlagCounts, RowFlags
from lasso_cli.model.predictor import Predictor
from lasso_cli.model.reliability import FILLED, UNSEEN_LEVEL
from lasso_cli.options.pricing import PredictOptions
from lasso_cli.persistence.coefficient_csv import MISSING
from lasso_cli.preprocessing.hashing import Holdout
from lasso_cli.workflows.price_changes import (
    ChangeSummary,
    compute_relative_changes,
    list_change_columns,
)
lazy from lasso_cli.comparables.matcher import Matcher

STRICT_FLAGS = (UNSEEN_LEVEL, FILLED, MISSING)
OUTSIDE_FIT_CONDITION = "outside the fit's --where"


@dataclass(frozen=True)
class RowSelector:
    """The rows of `--only`, or all rows if `condition` is None."""

    condition: Node | None
    date_columns: frozenset[str]

    def find_rows(self, chunk: Chunk) -> Indices:
        if self.condition is None:
            return np.arange(chunk.row_count)
        evaluator = Evaluator.from_chunk(chunk, self.date_columns)
        return np.flatnonzero(evaluator.evaluate_condition(self.condition))

    def select_rows(self, chunk: Chunk) -> Chunk:
        return select_chunk_rows(chunk, self.find_rows(chunk)) if self.condition else chunk

    def list_row_indices(self, chunk: Chunk) -> Indices:
        """The positions in the table."""
        return chunk.first_row + self.find_rows(chunk)


@dataclass(frozen=True, eq=False)
class PricingSummary:
    """What the diagnostics need of the rows that were priced."""

    flag_counts: FlagCounts = field(default_factory=FlagCounts)
    changes: dict[str, ChangeSummary] = field(default_factory=dict)  # by compared model

    def add_chunk(self, other: PricingSummary) -> None:
        self.flag_counts.update(other.flag_counts)
        for name, changes in other.changes.items():
            self.changes[name] = self.changes.get(name, ChangeSummary()) + changes

    def clear_rows(self) -> None:
        self.flag_counts.clear()
        self.changes.clear()


@dataclass(frozen=True, eq=False)
class PricingJob:
    """Prices one chunk, on any worker."""

    predictor: Predictor
    options: PredictOptions
    selector: RowSelector
    kept_columns: list[str]
    holdout: Holdout | None
    house_conditions: list[Node]
    matcher: Matcher | None
    compared: dict[str, Predictor]  # by name

    @property
    def adds_line_numbers(self) -> bool:
        """With --only, a row's position in the output no longer identifies it."""
        return self.selector.condition is not None and not self.kept_columns

    def compute_cells(self, whole_chunk: Chunk) -> tuple[Cells, PricingSummary]:
        """The cells are empty if no row of `whole_chunk` is selected."""
        predictor, options = self.predictor, self.options
        chunk = self.selector.select_rows(whole_chunk)
        if not chunk.row_count:
            return {}, PricingSummary()
        evaluator = predictor.create_evaluator(chunk)
        valuation = compute_valuation(predictor, self.matcher, chunk, evaluator, options.interval)
        cells = self._build_price_cells(valuation)
        change_cells, changes = self._compare_prices(chunk, valuation.prices[0])
        cells |= change_cells
        flags = self._compute_flags(chunk, evaluator, valuation.prices)
        cells["flags"] = flags.format_rows()
        if self.holdout:
            is_held_out = self.holdout.select_rows(whole_chunk)[
                self.selector.find_rows(whole_chunk)
            ]
            cells["held_out"] = np.where(is_held_out, "yes", "no").tolist()
        if options.explain:
            baselines = np.full((1, chunk.row_count), predictor.baseline)
            cells["baseline"] = predictor.to_prices(baselines)[0]
            for group, effect in predictor.compute_effects(evaluator).items():
                cells[f"effect_{group}"] = predictor.target.to_prices(effect)

        kept: Cells = {}
        if self.adds_line_numbers:
            kept["line"] = chunk.get_line_numbers().astype(str).tolist()
        for name in self.kept_columns:
            kept[f"{name}_input" if name in cells else name] = chunk.get_text(name)
        return kept | cells, PricingSummary(flags.count_rows(), changes)

    def _build_price_cells(self, valuation: Valuation) -> Cells:
        columns = {"prediction": valuation.prices[0]}
        if self.predictor.is_whole_path:
            columns = {f"prediction_{index}": row for index, row in enumerate(valuation.prices)}
        if valuation.bounds:
            columns["lower"], columns["upper"] = valuation.bounds
        if self.matcher:
            columns["model_prediction"] = valuation.model_prices[0]
        return {name: round_prices(row, self.options.round) for name, row in columns.items()}

    def _compare_prices(
        self, chunk: Chunk, exact_prices: Floats
    ) -> tuple[Cells, dict[str, ChangeSummary]]:
        """Changes are between rounded prices, so that they agree with the other columns."""
        cells: Cells = {}
        summaries = {}
        for number, (name, other) in enumerate(self.compared.items(), start=1):
            prices = round_prices(exact_prices, self.options.round)
            fitted = other.compute_fitted(other.create_evaluator(chunk))
            other_prices = round_prices(other.to_prices(fitted)[0], self.options.round)
            price_column, change_column, percent_column = list_change_columns(number)
            cells[price_column] = other_prices
            cells[change_column] = prices - other_prices
            cells[percent_column] = 100 * compute_relative_changes(prices, other_prices)
            summaries[name] = ChangeSummary.from_prices(prices, other_prices)
        return cells, summaries

    def _compute_flags(self, chunk: Chunk, evaluator: Evaluator, prices: Floats) -> RowFlags:
        flags = RowFlags.from_prices(
            self.predictor, evaluator, prices, is_strict=self.options.strict
        )
        for condition in self.house_conditions:
            is_inside = Evaluator.from_chunk(chunk).evaluate_condition(condition)
            flags.add_flag(OUTSIDE_FIT_CONDITION, ~is_inside)
        if self.options.strict:
            _reject_filled_rows(chunk, flags)
        return flags


def round_prices(prices: Floats, step: float | None) -> Floats:
    """A step below 1 divides, since 3 * 0.1 is not 0.3 but 3 / 10 is."""
    if not step:
        return prices
    with np.errstate(over="ignore", invalid="ignore"):
        counts = np.floor(prices / step + 0.5)
        rounded = np.asarray(counts * step if step >= 1 else counts / (1 / step))
    return rounded.astype(np.int64) if step % 1 == 0 and (abs(rounded) < 1e15).all() else rounded


def _reject_filled_rows(chunk: Chunk, flags: RowFlags) -> None:
    firsts = [
        (int(rows.argmax()), kind, subject)
        for kind in STRICT_FLAGS
        for subject, rows in flags.masks.get(kind, {}).items()
    ]
    if firsts:
        row, kind, subject = min(firsts)
        problem = (
            "has an unseen level" if kind == UNSEEN_LEVEL else "is missing, and would be filled"
        )
        raise DataError(
            f"{chunk.locate_row(row)}: `{subject}` {problem}. Correct it, or leave out --strict."
        )
