"""The `lasso` program."""

import gc
import io
import os
import sys

lazy from lasso_cli.cli.main import cli


def main() -> None:
    # BLAS is limited to one thread anyway, so it need not start its thread pool.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Imports and interpreter shutdown dominate a small run, and garbage collection slows both.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for characters that the terminal cannot encode
    try:
        cli(prog_name="lasso")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
