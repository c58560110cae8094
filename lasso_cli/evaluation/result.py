"""The result of `evaluate`."""

from dataclasses import asdict, dataclass
from typing import Any

from lasso_cli.evaluation.comparison import ComparedModel
from lasso_cli.evaluation.sales_chasing import SalesChasingTest
from lasso_cli.evaluation.standards import (
    RATIO_STATISTICS,
    Ranges,
    Verdict,
    get_interval,
    get_verdict,
)
from lasso_cli.evaluation.study import ScoredSales
from lasso_cli.io import Fingerprint
from lasso_cli.model.fitted import Diagnostic, Scores

ACCEPTED_KEYS = ("median_ratio", "cod", "prd", "prb")  # of the document's `accepted`
PASSING_VERDICTS = (Verdict.MET, Verdict.INCONCLUSIVE)
INTERVAL_SUFFIXES = ("_lower", "_upper")


@dataclass(frozen=True, eq=False)
class Evaluation:
    target: str
    overall: list[Scores]  # an entry for each fit, so several only for a whole path
    penalties: tuple[tuple[float, float], ...]  # of a whole path: each lambda and l1-penalty
    ranges: Ranges
    deciles: list[Scores]
    groupings: dict[str, dict[str, Scores]]  # by the term of --by, and then by group
    sales_chasing: SalesChasingTest | None
    models: list[ComparedModel]  # with --compare; the evaluated model is first
    on_training_data: bool
    diagnostics: list[Diagnostic]
    sample: ScoredSales  # a systematic sample, for plots
    files: tuple[tuple[str, Fingerprint], ...]  # each source's name and hash
    read_row_count: int
    excluded_counts: dict[str, int]  # by reason

    def collect_groups(self) -> dict[str, Scores]:
        """Return the groups of every grouping, under names such as `zipcode=98004`."""
        groups = {}
        for term, grouping in self.groupings.items():
            for name, scores in grouping.items():
                groups[f"{term}={name}"] = scores
        return groups

    def to_document(self) -> dict[str, Any]:
        document = self._describe_path() if self.penalties else self._describe_fit()
        document["on_training_data"] = self.on_training_data
        document["notes"] = [diagnostic.message for diagnostic in self.diagnostics]
        document["diagnostics"] = [asdict(diagnostic) for diagnostic in self.diagnostics]
        return document

    def _describe_path(self) -> dict[str, Any]:
        rows = []
        for (lambda_, l1_penalty), scores in zip(self.penalties, self.overall, strict=True):
            rows.append({"lambda": lambda_, "l1_penalty": l1_penalty} | scores)
        return {"path": rows}

    def _describe_fit(self) -> dict[str, Any]:
        document = self._describe_scores(self.overall[0])
        document["accepted"] = {}
        for key in ACCEPTED_KEYS:
            verdict = get_verdict(self.overall[0], key, self.ranges)
            document["accepted"][key] = verdict in PASSING_VERDICTS if verdict else None
        document["ranges"] = {key: list(bounds) for key, bounds in self.ranges.items()}
        document["sales_chasing"] = self.sales_chasing._asdict() if self.sales_chasing else None
        document["deciles"] = [self._describe_scores(scores) for scores in self.deciles]
        groups = self.collect_groups()
        if len(self.groupings) == 1:
            [groups] = self.groupings.values()
        document["by"] = {name: self._describe_scores(scores) for name, scores in groups.items()}
        if self.models:
            document["models"] = [self._describe_model(model) for model in self.models]
        return document

    def _describe_model(self, model: ComparedModel) -> dict[str, Any]:
        description = {"model": model.name} | self._describe_scores(model.scores)
        return description | {"significant": model.is_significant}

    def _describe_scores(self, scores: Scores) -> dict[str, Any]:
        """Nest the bounds under `confidence_intervals`, and add the verdicts."""
        description: dict[str, Any] = {}
        intervals = {}
        for key, value in scores.items():
            if f"{key}_lower" in scores:
                interval = get_interval(scores, key)
                intervals[key] = interval._asdict() if interval else None
            if not key.endswith(INTERVAL_SUFFIXES):
                description[key] = value
        verdicts = {}
        for key in RATIO_STATISTICS:
            verdict = get_verdict(scores, key, self.ranges)
            verdicts[key] = verdict.value if verdict else None
        return description | {"confidence_intervals": intervals, "verdicts": verdicts}
