"""Compile the kernels. Without a C compiler the install goes on, and they run as plain Python."""

import sys

from Cython.Build import cythonize
from setuptools import Extension, setup

# Dot products vectorize only if sums may be reordered.
FLAGS = ["-O3", "-g0", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"]

extensions = cythonize(
    [
        Extension(
            f"lasso_cli.{name}",
            [f"lasso_cli/{name.replace('.', '/')}.py"],
            extra_compile_args=[] if sys.platform == "win32" else FLAGS,
        )
        for name in ("formula.kernel", "solver.cholesky", "solver.kernel")
    ],
    build_dir="build",
    compiler_directives={
        "language_level": 3,
        "annotation_typing": False,
        "infer_types": True,
        "boundscheck": False,
        "wraparound": False,
        "initializedcheck": False,
        "cdivision": True,
        "cpow": True,
    },
)
for extension in extensions:
    extension.optional = True  # cythonize does not carry this over from the Extension
setup(ext_modules=extensions)
