"""Print this environment's versions and numpy's BLAS kernel. Usage: versions.py PACKAGE..."""

import ctypes
import platform
import sys
from importlib import metadata
from pathlib import Path

import numpy as np

CORE_NAME_FUNCTIONS = ("scipy_openblas_get_corename64_", "openblas_get_corename64_")


def format_version(package: str) -> str:
    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return f"no {package}"


def describe_blas() -> str:
    """The kernel that the OpenBLAS in numpy's wheel chose, or else the library's name."""
    for library_path in Path(np.__file__).parents[1].glob("numpy.libs/*openblas*"):
        for name in CORE_NAME_FUNCTIONS:
            get_core_name = getattr(ctypes.CDLL(str(library_path)), name, None)
            if get_core_name:
                get_core_name.restype = ctypes.c_char_p
                return f"OpenBLAS, {get_core_name().decode()} kernel"
    return np.show_config("dicts")["Build Dependencies"]["blas"]["name"]


packages = ", ".join(map(format_version, [*sys.argv[1:], "numpy"]))
print(f"Python {platform.python_version()}, {packages}; BLAS: {describe_blas()}")
