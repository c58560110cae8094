"""A fitted model, or a path of them, with all that `predict`, `evaluate` and `show` need."""

from dataclasses import dataclass, field

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import OptionError
from lasso_cli.formula.nodes import Node
from lasso_cli.model.intervals import ResidualQuantiles
from lasso_cli.model.price_index import PriceIndex
from lasso_cli.preprocessing.design import Design
from lasso_cli.preprocessing.hashing import Checksum, Holdout
from lasso_cli.preprocessing.sale_time import SaleCalendar
from lasso_cli.preprocessing.specs import ColumnSpec

Scores = dict[str, float | None]
MAX_LOG_PRICE = 300  # exp() of more would overflow when it is squared


@dataclass(frozen=True)
class Target:
    name: str
    logged: bool
    skips_zeros: bool  # sales at zero were left out
    is_price: bool  # every training value was above zero
    low: float = -np.inf
    high: float = np.inf

    @property
    def fitted_name(self) -> str:
        return f"log({self.name})" if self.logged else self.name

    def to_prices(self, fitted: Floats) -> Floats:
        return np.exp(np.clip(fitted, -MAX_LOG_PRICE, MAX_LOG_PRICE)) if self.logged else fitted


@dataclass(frozen=True)
class NormalizedWeights:
    intercept: float
    coefficients: dict[str, float]


@dataclass(frozen=True)
class Certificate:
    kkt: float
    duality_gap: float | None
    converged: bool


@dataclass(frozen=True)
class Fit:
    """The model at one penalty. In a path, coefficients that are zero are left out."""

    lambda_: float
    l1_penalty: float
    intercept: float
    coefficients: dict[str, float]
    normalized: NormalizedWeights
    certificate: Certificate
    scores: dict[str, Scores]
    sweeps: int | None
    smearing: float

    @property
    def nonzero_count(self) -> int:
        return sum(map(bool, self.coefficients.values()))


@dataclass(frozen=True)
class Trace:
    """The grid that was searched, for plots: each entry runs along `lambdas`."""

    lambdas: tuple[float, ...]
    nonzero: tuple[int, ...]
    l1_norms: tuple[float, ...]
    criterion: str  # what `errors` measures; empty if nothing was measured
    errors: tuple[float | None, ...]
    standard_errors: tuple[float, ...]
    coefficients: dict[str, tuple[float, ...]]  # of the leading terms; a path keeps them in `fits`


@dataclass(frozen=True)
class Choice:
    index: int  # on the grid
    reason: str


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    weight: float
    left_out: dict[str, int]
    outliers: int = 0  # among the used rows; they had weight 0


@dataclass(frozen=True)
class InputFile:
    role: str  # data, valid or test
    file: str
    sha256: str
    sheet: str  # of a workbook


@dataclass(frozen=True)
class Diagnostic:
    code: str
    severity: str  # "warning" or "info"
    message: str
    columns: tuple[str, ...] = ()
    values: dict[str, float | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    """A row gets the flag `kind` where `expression` is true, if its price depends on `columns`."""

    kind: str
    subject: str  # the names after the flag
    expression: Node
    columns: tuple[str, ...]
    skips_as_of: bool = False  # it applies to the dates in a file, and not to --as-of
    is_usual: bool = False  # many training rows meet it too, so only --strict looks at it


@dataclass(frozen=True, repr=False)
class FittedModel:
    program_version: str
    target: Target
    is_path: bool
    fits: tuple[Fit, ...]
    choice: Choice | None
    huber_threshold: float | None  # on the fitted scale; None for the squared loss
    rows: RowCounts
    importance: dict[str, float]  # the SD of each group's effect in the chosen fit, descending
    columns: dict[str, ColumnSpec]
    columns_left_out: dict[str, str]
    diagnostics: tuple[Diagnostic, ...]  # the most serious first
    inputs: tuple[InputFile, ...]
    checksum: Checksum
    options: dict[str, object]
    day_first: bool | None
    holdout: Holdout | None
    design: Design
    feature_means: tuple[float, ...]
    feature_sds: tuple[float, ...]
    calendar: SaleCalendar
    checks: tuple[Check, ...]
    house_conditions: tuple[str, ...]  # the parts of --where that are about the house alone
    trace: Trace
    residuals: ResidualQuantiles | None
    extra_variance: Node | None  # of a row's error, beyond what `residuals` hold
    price_index: PriceIndex | None

    @property
    def chosen(self) -> Fit:
        """The one fit of a model, or the fit of a path that its rule chose."""
        if self.is_path and not self.choice:
            raise OptionError("This path chose no penalty. Use `fits`, or cross-validate it.")
        return self.fits[self.choice.index if self.is_path and self.choice else 0]

    @property
    def intercept(self) -> float:
        return self.chosen.intercept

    @property
    def coefficients(self) -> dict[str, float]:
        """By term, in raw units."""
        return dict.fromkeys(self.design.names, 0.0) | self.chosen.coefficients

    @property
    def lambda_(self) -> float:
        return self.chosen.lambda_

    @property
    def scores(self) -> dict[str, Scores]:
        return self.chosen.scores

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(diagnostic.message for diagnostic in self.diagnostics)

    def build_coefficient_matrix(self) -> Floats:
        """A row for each fit, and a column for each of `design.names`."""
        columns = {name: column for column, name in enumerate(self.design.names)}
        matrix = np.zeros((len(self.fits), len(columns)))
        for row, fit in zip(matrix, self.fits, strict=True):
            row[[columns[name] for name in fit.coefficients]] = list(fit.coefficients.values())
        return matrix
