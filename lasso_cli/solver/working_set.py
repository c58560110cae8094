"""The working set: the columns that a solver optimizes while the others stay at zero."""

import numpy as np

from lasso_cli.array_types import Floats, Mask
from lasso_cli.errors import LimitError

MIN_WORKING_SET_GROWTH = 400
MAX_WORKING_SET_SIZE = 12_000


def extend_working_set(working_set: Mask, candidates: Mask, priorities: Floats) -> None:
    """Add the `candidates` of highest priority to `working_set`, in place. All are (p,)."""
    size = int(working_set.sum())
    additions = np.flatnonzero(candidates & ~working_set)
    max_count = max(MIN_WORKING_SET_GROWTH, size // 2)
    if len(additions) > max_count:
        order = np.argpartition(priorities[additions], -max_count)
        additions = additions[order[-max_count:]]
    check_working_set_size(size + len(additions))
    working_set[additions] = True


def check_working_set_size(column_count: int) -> None:
    if column_count > MAX_WORKING_SET_SIZE:
        raise LimitError(
            f"The model would have more than {MAX_WORKING_SET_SIZE * 2 // 3:,} terms. "
            "Raise the penalty, --lambda-ratio or --l1-ratio."
        )
