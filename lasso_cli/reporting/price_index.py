"""The price index as a table, for `show --index` and the HTML report."""

from lasso_cli.model.index_series import IndexSeries
from lasso_cli.reporting.formatting import format_fixed
from lasso_cli.reporting.page import Page
from lasso_cli.reporting.ratio_tables import TextTable


def describe_index(series: IndexSeries) -> str:
    return f"by {series.period_name}, at constant quality, with {series.base_period} = 100"


def build_index_table(series: IndexSeries) -> TextTable:
    rows = []
    for record in series.to_records():
        interval = f"{format_fixed(record['lower'], 1)} to {format_fixed(record['upper'], 1)}"
        index = format_fixed(record["index"], 1)
        rows.append((record["period"], index, f"{record['sales']:,}", interval))
    return TextTable(("period", "index", "sales", "95% interval"), rows)


def print_index(series: IndexSeries, target_name: str) -> None:
    page = Page()
    page.print_line((f"Index of {target_name}", "bold"), f", {describe_index(series)}")
    table = build_index_table(series)
    page.print_table(table.headers, table.rows)
