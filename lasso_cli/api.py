"""The Python interface to fitting and to a fitted model."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from lasso_cli.inference.names import rank_label_name
from lasso_cli.io import Data, Source, as_sources, open_atomic
from lasso_cli.model.fitted import FittedModel
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.export import ExportOptions
from lasso_cli.options.jobs import FitOptions, NormalizeOptions, PathOptions, StepOptions
from lasso_cli.options.pricing import EvaluateOptions, PredictOptions
from lasso_cli.persistence.documents import format_json
from lasso_cli.persistence.model_file import format_model, read_model
lazy from lasso_cli.export.statement import build_statement
lazy from lasso_cli.model.effect_table import EffectRow, build_effect_table
lazy from lasso_cli.model.index_series import build_index_series
lazy from lasso_cli.persistence.scales_file import Scales
lazy from lasso_cli.reporting.report.rendering import render_report
lazy from lasso_cli.workflows.evaluate import evaluate_model
lazy from lasso_cli.workflows.fit import fit_model
lazy from lasso_cli.workflows.normalize import normalize_table
lazy from lasso_cli.workflows.predict import predict_prices
lazy from lasso_cli.workflows.report import build_report
lazy from lasso_cli.workflows.step import StepTrace, trace_steps


class Model(FittedModel):
    """What `lasso_cli.fit`, `lasso_cli.path` and `lasso_cli.load` return."""

    @classmethod
    def from_fitted(cls, model: FittedModel) -> Model:
        return cls(**{field.name: getattr(model, field.name) for field in fields(model)})

    def __repr__(self) -> str:
        term_count = f"{len(self.design.features):,} terms"
        content = f"{len(self.fits)} penalties, {term_count}"
        if not self.is_path:
            content = f"lambda={self.lambda_:.6g}, {self.chosen.nonzero_count:,} of {term_count}"
            role = "cv" if "cv" in self.scores else "train"
            content += f", {role} RMSE {self.scores[role]['rmse']:.4g}"
        return f"<Model of {self.target.fitted_name} on {self.rows.used:,} rows: {content}>"

    def predict(self, data: Data, **options: object) -> pd.DataFrame:
        """The table that `lasso predict` writes, with its options as keywords."""
        checked, sources = PredictOptions.from_values(options), as_sources(data)
        with predict_prices(
            Predictor.from_model(self, checked), sources, checked, rank_label_name
        ) as predictions:
            frame = predictions.to_frame()
            source = sources[0]
            if isinstance(source, pd.DataFrame) and len(source) == predictions.table.row_count:
                index = source.index
                frame.index = index[predictions.list_row_indices()] if checked.only else index
        return frame

    def evaluate(self, data: Data, **options: object) -> dict[str, Any]:
        """The document that `lasso evaluate --json` prints, with its options as keywords."""
        checked = EvaluateOptions.from_values(options)
        return evaluate_model(
            Predictor.from_model(self, checked), as_sources(data), checked
        ).to_document()

    def effects(self) -> pd.DataFrame:
        """The table of `lasso show --effects`."""
        return pd.DataFrame(build_effect_table(self), columns=EffectRow._fields).astype(
            {"sales": "Int64"}
        )

    def export(self, **options: object) -> str:
        """The SQL statement that `lasso export` writes, with its options as keywords."""
        return build_statement(self, ExportOptions.from_values(options)).sql

    def build_index(self) -> pd.DataFrame:
        """The table of `lasso show --index`."""
        return pd.DataFrame(build_index_series(self).to_records())

    def write_report(
        self, file: str | os.PathLike[str], data: Data | None = None, **options: object
    ) -> None:
        """Write the page of `lasso report`, with its options as keywords."""
        checked = EvaluateOptions.from_values(options)
        sources = [] if data is None else as_sources(data)
        report = build_report(Predictor.from_model(self, checked), sources, checked)
        page = render_report(report)
        with open_atomic(Path(file)) as stream:
            stream.write(page.encode())

    def save(self, file: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        with open_atomic(Path(file)) as stream:
            stream.write(format_model(self).encode())


def fit(data: Data, **options: object) -> Model:
    """Fit one model to a DataFrame, a file or a list of files.

    The keywords are the options of `lasso fit`, with `_` for `-` and `lambda_` for `--lambda`.
    Without a single penalty, cross-validation chooses one. Raises a LassoError.
    """
    checked = FitOptions.from_values(options)
    return Model.from_fitted(fit_model(as_sources(data), checked))


def path(data: Data, **options: object) -> Model:
    """Like `fit`, but keep the fit at every penalty of the grid, largest first, in `Model.fits`."""
    checked = PathOptions.from_values(options)
    return Model.from_fitted(fit_model(as_sources(data), checked))


def load(file: str | os.PathLike[str]) -> Model:
    """Open a model file that `fit` or `path` wrote. Raises ModelError if it is damaged or newer."""
    return Model.from_fitted(read_model(Path(file)))


@dataclass(frozen=True, eq=False)
class NormalizedData:
    """What `lasso_cli.normalize` returns. A column of `frame` is (x - its center) / its scale."""

    frame: pd.DataFrame
    _scales: Scales

    @property
    def centers(self) -> dict[str, float]:
        return dict(self._scales.centres)

    @property
    def scales(self) -> dict[str, float]:
        return dict(self._scales.scales)

    def save_scales(self, file: str | os.PathLike[str]) -> None:
        """Write the file that the option `scales` applies to other data."""
        with open_atomic(Path(file)) as stream:
            stream.write(format_json(self._scales.to_document()).encode())


def normalize(data: Data, **options: object) -> NormalizedData:
    """Center and scale the numeric columns. The keywords are the options of `lasso normalize`."""
    checked, sources = NormalizeOptions.from_values(options), as_sources(data)
    with normalize_table(sources, checked) as table:
        batches = replace(table, parses_numbers=True).iter_rendered(pd.DataFrame)
        frame = pd.concat(batches, ignore_index=True)
    return NormalizedData(_restore_index(frame, sources), table.scales)


def step(data: Data, **options: object) -> StepTrace:
    """Trace coordinate descent. The keywords are the options of `lasso step`."""
    checked = StepOptions.from_values(options)
    return trace_steps(as_sources(data), checked)


def _restore_index(frame: pd.DataFrame, sources: list[Source]) -> pd.DataFrame:
    """Give `frame` the index of the one DataFrame whose rows it holds, if there is one."""
    source = sources[0]
    if len(sources) == 1 and isinstance(source, pd.DataFrame) and len(source) == len(frame):
        frame.index = source.index
    return frame
