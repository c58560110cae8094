"""Fit and score lasso-cli and LightGBM on one market."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from process import SCRIPT_DIRECTORY, Command, ProcessResult, run_process

from markets.datasets import Dataset
from markets.scores import Scores, score_predictions

MODES = ("default", "expand", "comparables")
PEER_NAME = "LightGBM"
INTERVAL_LEVEL = 0.9


@dataclass(frozen=True)
class Success:
    fit: ProcessResult
    predict: ProcessResult
    scores: Scores
    cv_rmse: float | None  # of the log price, as the model file records it


@dataclass(frozen=True)
class Failure:
    reason: str


type Outcome = Success | Failure


@dataclass(frozen=True)
class MarketResult:
    dataset: Dataset
    outcomes: dict[str, Outcome]  # by mode
    peer_outcome: Outcome | None  # None if the peer was skipped


@dataclass(frozen=True)
class MarketRunner:
    dataset: Dataset
    output_directory: Path
    timeout: float

    def run_modes(self, lasso_command: Command, modes: Sequence[str]) -> dict[str, Outcome]:
        """Run each of `modes`. `expand` and `comparables` share one fit."""
        dataset = self.dataset
        fits: dict[Path, ProcessResult] = {}
        outcomes = {}
        for mode in modes:
            is_expanded = mode != "default"
            model_path = self.output_directory / ("expand.json" if is_expanded else "default.json")
            fit_command = [*lasso_command, "fit", dataset.train_path, "-o", model_path]
            fit_command += ["--target", dataset.market.target]
            if is_expanded:
                fit_command.append("--expand")
            if model_path not in fits:
                fits[model_path] = self._run_step(mode, "fit", fit_command)
            fit = fits[model_path]

            predict_command = [*lasso_command, "predict", model_path, dataset.test_path]
            predict_command += ["--interval", str(INTERVAL_LEVEL)]
            if mode == "comparables":
                predict_command += ["--comparables", dataset.train_path]
            cv_rmse = None if fit.failure else _read_cv_rmse(model_path)
            outcomes[mode] = self._score_fit(mode, fit, predict_command, cv_rmse)
        return outcomes

    def run_peer(self, python: Path) -> Outcome:
        market = self.dataset.market
        script = [python, SCRIPT_DIRECTORY / "lightgbm_market.py"]
        arguments = [self.output_directory / "lightgbm.txt", "--target", market.target]
        arguments += ["--latitude", market.latitude, "--longitude", market.longitude]
        arguments += ["--date", market.date, "--categorical", *market.categorical]
        fit_command = [*script, "fit", self.dataset.train_path, *arguments]
        predict_command = [*script, "predict", self.dataset.test_path, *arguments]
        fit = self._run_step(PEER_NAME, "fit", fit_command)
        return self._score_fit(PEER_NAME, fit, predict_command, cv_rmse=None)

    def _score_fit(
        self, mode: str, fit: ProcessResult, predict_command: Command, cv_rmse: float | None
    ) -> Outcome:
        if fit.failure:
            return Failure(f"`fit` {fit.failure}")
        predict = self._run_step(mode, "predict", predict_command)
        if predict.failure:
            return Failure(f"`predict` {predict.failure}")
        try:
            scores = score_predictions(predict.stdout, self.dataset.test_prices)
        except ValueError as error:
            return Failure(f"scoring failed: {error}")
        return Success(fit, predict, scores, cv_rmse)

    def _run_step(self, mode: str, step: str, command: Command) -> ProcessResult:
        return run_process(f"{self.dataset.market.name}, {mode}: {step}", command, self.timeout)


def _read_cv_rmse(model_path: Path) -> float | None:
    model = json.loads(model_path.read_text(encoding="utf-8"))
    return model["scores"]["cv"].get("rmse_log")
