"""Time lasso-cli and its peers on the same inputs, and print Markdown tables.

Run it with the Python that lasso-cli is installed in. Generated inputs are cached in build/bench/.
For the accuracy benchmark, see `run.py markets --help`.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from arguments import CURRENT_PYTHON, add_common_arguments, parse_positive_float
from environment import print_environment
from report import TargetResult, print_summary
from settings import Settings

from cases import arrays, baselines, comparables, expand, options, processes, scale

DEFAULT_CASES: dict[str, Callable[[Settings], list[TargetResult]]] = {
    "fit": processes.run_kc_fit,
    **{name: partial(arrays.run_workload, name) for name in arrays.WORKLOADS},
    "predict": processes.run_kc_predict,
    "tall-fit": processes.run_tall_fit,
    "tall-predict": processes.run_tall_predict,
    "help": processes.run_help,
    "expand": expand.run_expanded_fit,
    "options": options.run_fit_options,
    "baselines-small": baselines.run_small_files,
    "baselines-large": baselines.run_large_files,
    "baselines-tall": baselines.run_tall_file,
}
CASES = DEFAULT_CASES | {
    "scale-tall": scale.run_tall_fit,
    "scale-wide": scale.run_wide_fit,
    "scale-comparables": comparables.run_comparables,
}


def run_timing_cases(arguments: Sequence[str]) -> None:
    parsed = _parse_arguments(arguments)
    case_names = list(chain.from_iterable(parsed.cases)) or list(DEFAULT_CASES)
    results = []
    with tempfile.TemporaryDirectory(prefix="lasso-bench-") as directory_name:
        settings = Settings(
            lasso_command=parsed.lasso,
            peers_python=parsed.peers_python,
            adelie_python=parsed.adelie_python,
            repeats=parsed.repeats,
            scale=parsed.scale,
            timeout_factor=parsed.timeout_factor,
            output_directory=Path(directory_name),
        )
        print_environment(settings)
        for name in case_names:
            results += CASES[name](settings)
    if results:
        print_summary(results)


def _select_cases(name: str) -> list[str]:
    """Return the cases whose name, or its prefix before the hyphen, is `name`."""
    matches = [case for case in CASES if name in (case, case.partition("-")[0])]
    if not matches:
        raise argparse.ArgumentTypeError(f"unknown case {name!r}; choose from {', '.join(CASES)}")
    return matches


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases",
        nargs="*",
        type=_select_cases,
        metavar="CASE",
        help=f"{', '.join(CASES)}; or a prefix, such as arrays. Default: all but scale",
    )
    parser.add_argument(
        "--repeats", type=int, default=3, help="the maximum run count per command (default: 3)"
    )
    parser.add_argument(
        "--scale",
        type=parse_positive_float,
        default=1.0,
        help="multiply the row counts of the large files by this",
    )
    add_common_arguments(parser)
    parser.add_argument(
        "--adelie-python",
        type=Path,
        default=CURRENT_PYTHON,
        metavar="PYTHON",
        help="a Python with the packages of adelie.txt (default: this one)",
    )
    parsed = parser.parse_args(arguments)
    if parsed.repeats < 1:
        parser.error(f"--repeats must be positive, but is {parsed.repeats}")
    return parsed
