"""`predict --comparables` on a city's parcels, against a bare nearest-neighbour query."""

import inputs
from report import TargetResult, check_peak_memory, check_slowdown, print_comparison
from settings import Settings
from tables import print_section
from timing import TimedCommand, measure_once

PARCEL_COUNT, SALE_COUNT = 1_000_000, 100_000
TIMEOUT = 900
METHOD = (
    "lasso-cli reads both files, prices each parcel with the default model, adjusts the price by "
    "its 10 comparables and writes it. scikit-learn reads the two coordinates and only finds each "
    "parcel's 60 nearest sales, on all cores."
)


def run_comparables(settings: Settings) -> list[TargetResult]:
    parcel_count, sale_count = map(settings.scale_row_count, (PARCEL_COUNT, SALE_COUNT))
    title = f"process: {parcel_count:,} parcels, {sale_count:,} comparable sales"
    print_section(title, METHOD)
    parcels_path, sales_path = inputs.get_city_roll(parcel_count, sale_count)
    model_path = settings.output_directory / "city.json"
    measure_once(settings.build_timed_lasso("fit", sales_path, "-o", model_path), TIMEOUT)

    options = ("--comparables", sales_path, "-o", settings.output_directory / "prices.csv")
    lasso = settings.build_timed_lasso("predict", model_path, parcels_path, *options)
    peer_command = settings.build_python_peer_command(
        "sklearn", "query_neighbors.py", sales_path, parcels_path
    )
    peer = TimedCommand("pandas + scikit-learn", peer_command)
    settings.measure_commands([lasso, peer], TIMEOUT)
    print_comparison([lasso, peer])
    return [
        check_slowdown(title, lasso, peer, max_slowdown=2),
        check_peak_memory(title, lasso, max_megabytes=1000),
    ]
