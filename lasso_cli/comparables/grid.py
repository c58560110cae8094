"""The adjustment grid: each comparable's price, moved to the subject column by column."""

from dataclasses import dataclass

import numpy as np

from lasso_cli.array_types import Cells, Floats, Indices
from lasso_cli.comparables.matcher import Matcher
from lasso_cli.comparables.sales import ComparableSales, Texts, read_row_labels
from lasso_cli.comparables.valuation import compute_valuation
from lasso_cli.io import Chunk
from lasso_cli.model.attribution import split_by_group
from lasso_cli.model.predictor import Predictor

MEAN_ADJUSTMENT = "--mean"


@dataclass(frozen=True, eq=False)
class Grid:
    """A row for each subject and comparable. A subject's rows are adjacent, by falling weight.

    For a log target the adjustments are factors, and a price is the weighted geometric mean of the
    adjusted prices and the model's. Otherwise they are amounts, and the mean is arithmetic.
    """

    subjects: Indices  # rows of the chunk
    sale_rows: Indices
    adjustments: dict[str, Floats]  # by group
    adjusted_prices: Floats
    weights: Floats
    # The remaining fields have one entry for each subject.
    subject_labels: Texts
    model_prices: Floats
    model_weights: Floats
    prices: Floats

    def to_cells(self, sales: ComparableSales, label_name: str, rows: slice) -> Cells:
        subjects, sale_rows = self.subjects[rows], self.sale_rows[rows]
        cells: Cells = {
            f"comparable_{sales.label_name}": sales.labels[sale_rows].tolist(),
            "date": sales.dates[sale_rows].tolist(),
            "price": sales.sales.prices[sale_rows],
        }
        for group, adjustments in self.adjustments.items():
            cells[f"adjustment_{group}"] = adjustments[rows]
        cells["adjusted_price"] = self.adjusted_prices[rows]
        cells["weight"] = self.weights[rows]
        cells["model_prediction"] = self.model_prices[subjects]
        cells["model_weight"] = self.model_weights[subjects]
        cells["prediction"] = self.prices[subjects]
        if label_name in cells:
            label_name += "_input"
        return {label_name: self.subject_labels[subjects].tolist()} | cells


@dataclass(frozen=True, eq=False)
class GridBuilder:
    """Builds the grid of a chunk, on any worker."""

    predictor: Predictor
    matcher: Matcher
    label_column: str | None
    sale_effects: dict[str, Floats]  # of the groups that the model uses

    @classmethod
    def from_matcher(
        cls, predictor: Predictor, matcher: Matcher, label_column: str | None
    ) -> GridBuilder:
        sales = matcher.sales
        effects = sales.predictor.compute_effects(sales.sales.create_evaluator())
        used_groups = split_by_group(predictor.design, predictor.coefficients[0])
        used_effects = {group: effects[group] for group in effects if group in used_groups}
        return cls(predictor, matcher, label_column, used_effects)

    def build_grid(self, chunk: Chunk) -> Grid:
        predictor, target = self.predictor, self.predictor.target
        evaluator = predictor.create_evaluator(chunk)
        valuation = compute_valuation(predictor, self.matcher, chunk, evaluator)
        matches = valuation.matches
        assert matches
        subjects, ranks = np.nonzero(matches.is_valid)
        sale_rows = matches.sale_rows[subjects, ranks]

        subject_effects = predictor.compute_effects(evaluator)
        differences = {}
        for group, effects in self.sale_effects.items():
            differences[group] = subject_effects[group][subjects] - effects[sale_rows]
        if predictor.smearing is not None:
            unshared_variances = 1 - matches.correlations[subjects, ranks]
            differences[MEAN_ADJUSTMENT] = np.log(predictor.smearing[0]) * unshared_variances
        net = target.to_prices(sum(differences.values(), np.zeros(len(subjects))))
        sale_prices = self.matcher.sales.sales.prices[sale_rows]
        return Grid(
            subjects=subjects,
            sale_rows=sale_rows,
            adjustments={name: target.to_prices(values) for name, values in differences.items()},
            adjusted_prices=sale_prices * net if target.logged else sale_prices + net,
            weights=matches.weights[subjects, ranks],
            subject_labels=read_row_labels(chunk, self.label_column),
            model_prices=valuation.model_prices[0],
            model_weights=1 - matches.weights.sum(axis=1),
            prices=valuation.prices[0],
        )
