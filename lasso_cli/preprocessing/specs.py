"""What each column is. Inference decides it once, and the model file stores it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from lasso_cli.formula.nodes import Node, make_column, make_number


class Role(StrEnum):
    TARGET = "target"
    NUMERIC = "numeric"
    CATEGORY = "category"
    SALE_DATE = "sale_date"
    SALE_YEAR = "sale_year"
    SALE_MONTH = "sale_month"
    YEAR_BUILT = "year_built"
    LATITUDE = "latitude"  # or a northing
    LONGITUDE = "longitude"  # or an easting
    ID = "id"
    ROW_NUMBER = "row_number"
    FREE_TEXT = "free_text"
    PARTY = "party"  # an owner, a buyer or a seller
    OTHER_PRICE = "other_price"
    LEAK = "leak"
    EMPTY = "empty"
    CONSTANT = "constant"
    WEIGHTS = "weights"
    FOLDS = "folds"
    IGNORE = "ignore"


EXCLUSION_REASONS = {
    Role.ID: "id",
    Role.ROW_NUMBER: "row number",
    Role.FREE_TEXT: "free text",
    Role.PARTY: "about an owner, buyer or seller",
    Role.OTHER_PRICE: "another price",
    Role.LEAK: "computed from the target",
    Role.EMPTY: "empty",
    Role.CONSTANT: "constant",
    Role.WEIGHTS: "weights",
    Role.FOLDS: "folds",
}
FIRST_NUMBER = "first_number"  # the level transform that reads `1051 AM` as 1051


@dataclass(frozen=True)
class ColumnSpec:
    role: Role
    type: str  # "number", "date", "category" or "empty"
    missing_codes: tuple[float, ...] = ()
    blank_is_zero: bool = False  # the column only ever says yes
    level_transform: str = ""  # FIRST_NUMBER, or a key of LEVEL_TRANSFORMS
    default: str | None = None  # for an attribute of a sale: its value if the column is absent
    defaults_if_blank: bool = True  # or if it is blank on every row

    @property
    def is_feature(self) -> bool:
        return self.role not in (Role.TARGET, Role.IGNORE, *EXCLUSION_REASONS)

    def build_source(self, name: str) -> Node:
        """The expression that reads the column."""
        source = make_column(name)
        if self.level_transform == FIRST_NUMBER:
            return Node("cat", (Node("figure", (source, make_number(1))),))
        if self.type == "category":
            return Node("cat", (source,), self.level_transform)
        for code in self.missing_codes:
            source = Node("blank_if", (source, make_number(code)))
        return Node("or_zero", (source,)) if self.blank_is_zero else source


ColumnSpecs = Mapping[str, ColumnSpec]


def find_column_by_role(specs: ColumnSpecs, role: Role) -> str | None:
    return next((name for name, spec in specs.items() if spec.role == role), None)
