"""The command-line options that both kinds of benchmark take."""

import argparse
import shlex
import sys
from pathlib import Path

CURRENT_PYTHON = Path(sys.executable)


def parse_positive_float(text: str) -> float:
    value = float(text)
    if not value > 0:
        raise argparse.ArgumentTypeError(f"must be positive, but is {text}")
    return value


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lasso",
        type=shlex.split,
        default=[CURRENT_PYTHON.with_name("lasso")],
        metavar="PROGRAM",
        help="the program to measure, such as 'python -m lasso_cli' (default: this Python's lasso)",
    )
    parser.add_argument(
        "--peers-python",
        type=Path,
        default=CURRENT_PYTHON,
        metavar="PYTHON",
        help="a Python with the packages of peers.txt (default: this one)",
    )
    parser.add_argument(
        "--timeout-factor",
        type=parse_positive_float,
        default=1.0,
        metavar="FACTOR",
        help="multiply the timeouts by this",
    )
