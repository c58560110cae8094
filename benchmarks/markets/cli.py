"""Fit each market's training file, predict its test file, and compare the error with LightGBM's.

DIR contains markets.tsv, and a directory per market with train.csv.gz and test.csv.gz.
"""

import argparse
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from arguments import add_common_arguments
from tables import print_section, print_table

from markets import report
from markets.datasets import INDEX_FILE_NAME, Market, prepare_dataset, read_markets
from markets.runner import MODES, MarketResult, MarketRunner

TIMEOUT = 900
ANONYMIZE_METHOD = "Columns that markets.tsv does not list are renamed to c1, c2, and so on."
VALIDATION_METHOD = (
    "The test rows are a seeded fifth of each training file, and the fit uses the rest. "
    "`lightgbm_mae` was measured on other rows, so compare error ratios only between such runs."
)


def run_markets(arguments: Sequence[str]) -> None:
    options, markets = _parse_arguments(arguments)
    paragraphs = [report.METHOD]
    if options.anonymize:
        paragraphs.append(ANONYMIZE_METHOD)
    if options.validation:
        paragraphs.append(VALIDATION_METHOD)
    print_section("Markets", "\n\n".join(paragraphs))
    results = []

    def generate_rows() -> Iterator[list[str]]:
        for market in markets:
            result = _run_market(market, options)
            results.append(result)
            yield from report.format_market_rows(result)

    print_table(report.MARKET_HEADER, generate_rows())
    report.print_summary(results)


def _run_market(market: Market, options: argparse.Namespace) -> MarketResult:
    with tempfile.TemporaryDirectory(prefix="lasso-bench-") as directory_name:
        output_directory = Path(directory_name)
        dataset = prepare_dataset(
            market, output_directory, anonymize=options.anonymize, validation=options.validation
        )
        runner = MarketRunner(dataset, output_directory, TIMEOUT * options.timeout_factor)
        outcomes = runner.run_modes(options.lasso, options.modes)
        peer_outcome = None if options.no_peer else runner.run_peer(options.peers_python)
    return MarketResult(dataset, outcomes, peer_outcome)


def _parse_arguments(arguments: Sequence[str]) -> tuple[argparse.Namespace, list[Market]]:
    """Return the options and the markets that they select."""
    parser = _build_parser()
    options = parser.parse_args(arguments)
    if not (options.directory / INDEX_FILE_NAME).is_file():
        parser.error(f"{options.directory} contains no {INDEX_FILE_NAME}")
    markets = {market.name: market for market in read_markets(options.directory)}
    try:
        options.modes = _select_names("--modes", options.modes, MODES)
        market_names = _select_names("--markets", options.markets, markets)
    except ValueError as error:
        parser.error(str(error))
    return options, [markets[name] for name in market_names]


def _select_names(option: str, values: Sequence[str] | None, choices: Collection[str]) -> list[str]:
    """Split `values` at commas and validate them. None selects all `choices`."""
    if values is None:
        return list(choices)
    names = ",".join(values).split(",")
    for name in names:
        if name not in choices:
            raise ValueError(f"{option}: unknown name {name!r}; choose from {', '.join(choices)}")
    return list(dict.fromkeys(names))


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="run.py markets", description=__doc__)
    parser.add_argument("directory", type=Path, metavar="DIR")
    parser.add_argument(
        "--modes",
        nargs="+",
        metavar="MODE",
        help="default (`fit`), expand (`fit --expand`), comparables (`fit --expand`, then "
        "`predict --comparables` with the training file). Default: all",
    )
    parser.add_argument(
        "--markets", nargs="+", metavar="NAME", help="separated by spaces or commas. Default: all"
    )
    parser.add_argument("--no-peer", action="store_true", help="do not run LightGBM")
    parser.add_argument(
        "--anonymize",
        action="store_true",
        help="rename the columns that markets.tsv does not list to c1, c2, ...",
    )
    parser.add_argument(
        "--validation",
        action="store_true",
        help="score a seeded fifth of the training file, and never open the test file",
    )
    add_common_arguments(parser)
    return parser
