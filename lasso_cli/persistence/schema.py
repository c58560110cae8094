"""Format version 2. These structs define the files, so a change here is a change of format.

A model file holds the fields of `ModelRecord`, and either those of one `FitRecord` or a list of
them under `path`. An expression is stored as its index in `design.nodes`.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Index = Annotated[int, Meta(ge=0, le=2**53)]
Share = Annotated[float, Meta(gt=0, lt=1)]
Positive = Annotated[float, Meta(gt=0)]
Magnitude = Annotated[float, Meta(ge=0, lt=1e150)]
Period = Annotated[str, Meta(pattern=r"^[12][0-9]{3}(-0[1-9]|-1[0-2])?$")]


class NodeRecord(Struct, omit_defaults=True):
    op: str
    args: tuple[Index, ...] = ()  # earlier nodes
    value: str = ""
    params: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()


class InputRecord(Struct, tag_field="kind"):
    name: str
    source: Index
    value: Index
    is_missing: Index
    groups: Annotated[tuple[str, ...], Meta(min_length=1)]


class NumericInputRecord(InputRecord, tag="number"):
    median: float
    low: float
    high: float
    is_clamped: bool
    knots: tuple[float, ...]


class CategoryInputRecord(InputRecord, tag="category"):
    levels: tuple[str, ...]
    level_weights: tuple[Magnitude, ...]
    level_effects: tuple[float, ...]


class FeatureRecord(Struct):
    name: str
    expression: Index
    inputs: Annotated[tuple[Index, ...], Meta(min_length=1)]


class MapRecord(Struct):
    north: Index
    east: Index
    centers: Annotated[tuple[tuple[float, float, Positive, Positive], ...], Meta(min_length=1)]
    district_effects: tuple[float, ...]


class CheckRecord(Struct):
    kind: str
    subject: str
    expression: Index
    columns: tuple[str, ...]
    skips_as_of: bool = False
    is_usual: bool = False


class CalendarRecord(Struct):
    units: dict[str, Literal["date", "year", "month", "decimal_year", "count"]]
    month_levels: dict[str, dict[str, str]]
    period_values: dict[str, Annotated[dict[Period, str], Meta(min_length=1)]]
    period_months: Literal[0, 1, 3, 12]
    time: Index | None
    time_range: tuple[float, float] | None


class DesignRecord(Struct):
    nodes: list[NodeRecord]
    inputs: list[NumericInputRecord | CategoryInputRecord]
    features: list[FeatureRecord]
    feature_means: tuple[float, ...]
    feature_sds: tuple[Magnitude, ...]
    date_columns: tuple[str, ...]
    units: dict[str, str]
    map: MapRecord | None
    is_expanded: bool
    calendar: CalendarRecord
    checks: list[CheckRecord]
    house_conditions: tuple[str, ...]
    extra_variance: Index | None


class WeightsRecord(Struct):
    intercept: float
    coefficients: dict[str, float]


class CertificateRecord(Struct):
    kkt: float
    duality_gap: float | None
    converged: bool


class FitRecord(Struct):
    lambda_: Magnitude = field(name="lambda")
    l1_penalty: float
    intercept: float
    coefficients: dict[str, float]
    normalized: WeightsRecord
    certificate: CertificateRecord
    scores: dict[str, dict[str, float | None]]
    sweeps: Index | None
    smearing: Positive


class TargetRecord(Struct):
    name: str
    logged: bool
    skips_zeros: bool
    is_price: bool
    low: float
    high: float


class ChoiceRecord(Struct):
    index: Index
    reason: str


class RowCountsRecord(Struct):
    read: Index
    used: Annotated[int, Meta(ge=1, le=2**53)]
    weight: Positive
    left_out: dict[str, Index]
    outliers: Index


class ColumnRecord(Struct, omit_defaults=True):
    role: str
    type: Literal["number", "date", "category", "empty"]
    missing_codes: tuple[float, ...] = ()
    blank_is_zero: bool = False
    level_transform: str = ""
    default: str | None = None
    defaults_if_blank: bool = True


class DiagnosticRecord(Struct):
    code: str
    severity: Literal["warning", "info"]
    message: str
    columns: tuple[str, ...]
    values: dict[str, float | str]


class InputFileRecord(Struct):
    role: str
    file: str
    sha256: str
    sheet: str


class ChecksumRecord(Struct):
    rows: int
    any_order: int
    in_order: int


class HoldoutRecord(Struct):
    share: Share
    seed: Index
    group_column: str


class TraceRecord(Struct):
    lambdas: Annotated[tuple[float, ...], Meta(min_length=1)]
    nonzero: tuple[Index, ...]
    l1_norms: tuple[float, ...]
    criterion: str
    errors: tuple[float | None, ...]
    standard_errors: tuple[float, ...]
    coefficients: dict[str, tuple[float, ...]]


class ResidualsRecord(Struct):
    count: Annotated[int, Meta(ge=1, le=2**53)]
    centers: Annotated[tuple[float, ...], Meta(min_length=1)]
    quantiles: tuple[Annotated[tuple[float, ...], Meta(min_length=201, max_length=201)], ...]


class PriceIndexRecord(Struct):
    months: Annotated[tuple[Annotated[int, Meta(ge=12, lt=120_000)], ...], Meta(min_length=1)]
    levels: tuple[float, ...]
    sale_counts: tuple[Annotated[int, Meta(ge=1, le=2**53)], ...]
    residual_sd: Magnitude


class ModelRecord(Struct):
    program_version: str
    target: TargetRecord
    choice: ChoiceRecord | None
    huber_threshold: Positive | None
    rows: RowCountsRecord
    importance: dict[str, Magnitude]
    columns: dict[str, ColumnRecord]
    columns_left_out: dict[str, str]
    diagnostics: list[DiagnosticRecord]
    notes: list[str]
    inputs: list[InputFileRecord]
    checksum: ChecksumRecord
    options: dict[str, Any]
    day_first: bool | None
    holdout: HoldoutRecord | None
    design: DesignRecord
    trace: TraceRecord
    residuals: ResidualsRecord | None
    price_index: PriceIndexRecord | None


class ScalesRecord(Struct):
    program_version: str
    method: str
    ddof: int
    day_first: bool | None
    expressions: dict[str, str]
    centres: dict[str, float]
    scales: dict[str, Positive]
