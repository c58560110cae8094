"""Exact lasso models of house prices, by coordinate descent.

>>> model = lasso_cli.fit("sales.csv", expand=True)
>>> model.predict("new_houses.csv", interval=0.9)
"""

from lasso_cli.errors import (
    ConfigError,
    DataError,
    ExportError,
    LassoError,
    LimitError,
    ModelError,
    OptionError,
    SolverError,
)
from lasso_cli.version import __version__
lazy from lasso_cli.api import Model, NormalizedData, fit, load, normalize, path, step
lazy from lasso_cli.arrays import lasso_path

# numpy and pandas load only when one of these is first used.
lazy from lasso_cli.solver.path import LassoPath

__all__ = [
    "ConfigError",
    "DataError",
    "ExportError",
    "LassoError",
    "LassoPath",
    "LimitError",
    "Model",
    "ModelError",
    "NormalizedData",
    "OptionError",
    "SolverError",
    "__version__",
    "fit",
    "lasso_path",
    "load",
    "normalize",
    "path",
    "step",
]
