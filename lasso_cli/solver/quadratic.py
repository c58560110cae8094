"""A penalized quadratic with an explicit Gram matrix, and its solution by the kernel."""

from dataclasses import dataclass

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.solver import kernel


@dataclass(frozen=True, eq=False)
class PenalizedQuadratic:
    """w'Gw/2 - c'w + lambda * sum(l1*|w| + l2*w^2/2), with G `gram` and c `linear`."""

    gram: Floats  # (p, p), positive semidefinite, with a diagonal of at most 1
    linear: Floats  # (p,)
    l1: Floats  # (p,)
    l2: Floats  # (p,)
    signs: Floats  # (p,): +1 or -1 where a weight may take that sign only
    target_sd: float  # the unit of the tolerances

    def solve_path(self, lambdas: Floats, start: Floats) -> Floats:
        """The (k, p) minimizers at k penalties, warm-started from the feasible (p,) `start`."""
        weights = start.copy()
        path = np.empty((len(lambdas), len(weights)))
        solver = kernel.ActiveSet(self.gram, self.linear, self.l1, self.l2, self.signs, weights)
        solver.allocate_buffers(self.target_sd)
        block_size = 1 if self.l2.any() else len(lambdas)  # a ridge term changes the Hessian
        for first in range(0, len(lambdas), block_size):
            block = slice(first, first + block_size)
            try:
                solver.reset_factor(lambdas[first])
            except np.linalg.LinAlgError:  # the support is numerically singular: start cold
                weights[:] = 0
                solver.reset_factor(lambdas[first])
            solver.solve_penalties(lambdas[block], path[block])
        return path
