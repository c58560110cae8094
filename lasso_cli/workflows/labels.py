"""Which column names a row in an output."""

from collections.abc import Callable

from lasso_cli.io import Table, normalize_name
from lasso_cli.preprocessing.specs import ColumnSpecs, Role

# How well a header names a row, or 0. The caller supplies it, so that pricing needs no keyword.
LabelRanker = Callable[[str], int]


def list_id_columns(specs: ColumnSpecs) -> list[str]:
    return [name for name, spec in specs.items() if spec.role == Role.ID]


def is_label_candidate(specs: ColumnSpecs, rank_label: LabelRanker, name: str) -> bool:
    """Whether `choose_label_column` may return the column `name`."""
    id_keys = map(normalize_name, list_id_columns(specs))
    return rank_label(name) > 0 or normalize_name(name) in id_keys


def choose_label_column(table: Table, specs: ColumnSpecs, rank_label: LabelRanker) -> str | None:
    """A column with the role of an id, or else one whose header the ranker accepts."""
    ids = [found for name in list_id_columns(specs) if (found := table.lookup_column(name))]
    candidates = [*filter(rank_label, table.column_names), *ids]
    return max(candidates, key=lambda name: (name in ids, rank_label(name)), default=None)
