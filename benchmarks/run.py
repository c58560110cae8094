"""Run the benchmarks and print Markdown tables.

Usage: run.py [CASE...]      time lasso-cli and its peers
       run.py markets DIR    measure accuracy on real housing markets

Each form has its own --help.
"""

import sys

# The timing cases import numpy and pandas. `markets` runs with the standard library alone.
lazy from cases.cli import run_timing_cases
lazy from markets.cli import run_markets


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["markets"]:
        run_markets(arguments[1:])
    else:
        run_timing_cases(arguments)


if __name__ == "__main__":
    main()
