"""The roles that one column has at most: the coordinates, the time of sale and the year built."""

from collections.abc import Collection, Mapping

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.dates import MONTHS
from lasso_cli.formula.calendar import extract_date_part, to_dates
from lasso_cli.inference import keywords, names
from lasso_cli.inference.values import is_year_like
from lasso_cli.preprocessing.specs import ColumnSpecs, Role
from lasso_cli.preprocessing.statistics import ColumnStatistics

MAX_CHECKED_ROW_COUNT = 2_000
MIN_AGREEMENT = 0.95  # the share of the rows on which a year or a month matches the sale date
MIN_COORDINATE_COUNT = 4  # distinct values
MAX_SALE_YEAR_SPAN = 25  # a bare `year` that spans more is not taken for the year of sale


def infer_unique_roles(
    column_names: Collection[str],
    specs: ColumnSpecs,
    statistics: ColumnStatistics,
    given_roles: Mapping[str, Role],
) -> dict[str, Role]:
    """`column_names` are the whole header, and `specs` cover the columns that are read."""
    stride = len(statistics.sample) // MAX_CHECKED_ROW_COUNT + 1
    values: dict[str, Floats] = {}
    for name, spec in specs.items():
        if spec.is_feature and spec.type != "category":
            values[name] = statistics.sample.get_numbers(spec.build_source(name))[::stride]
        elif spec.is_feature and names.infer_period_role(name)[0] == Role.SALE_MONTH:
            labels = statistics.sample.get_labels(spec.build_source(name))
            values[name] = labels.map_keys(lambda key: MONTHS.get(key, np.nan))[::stride]
    # The shortest name is the plainest.
    free = sorted(values.keys() - given_roles.keys(), key=lambda name: (len(name), name))
    numbers = {name: values[name] for name in free if specs[name].type != "date"}
    dates = {name: values[name] for name in free if specs[name].type == "date"}

    columns = {role: name for name, role in given_roles.items()}
    columns = _find_axes(numbers, columns) | columns
    built = [name for name in numbers if names.has_keyword(name, keywords.BUILT)]
    built = [name for name in built if not names.has_keyword(name, keywords.AREA)]
    built = [name for name in built if is_year_like(numbers[name])]
    if built:
        columns.setdefault(Role.YEAR_BUILT, built[0])
    sale_date = columns.get(Role.SALE_DATE) or _find_sale_date(dates, numbers)
    roles = {name: role for role, name in columns.items() if name not in given_roles}
    if sale_date:
        roles[sale_date] = Role.SALE_DATE
    numbers = {name: column for name, column in numbers.items() if name not in roles}
    if sale_date and sale_date in values and specs[sale_date].type == "date":
        return roles | _match_date_parts(values[sale_date], numbers)
    has_age = any(names.has_keyword(name, keywords.BUILT | {"age"}) for name in column_names)
    return roles | _find_period_columns(numbers, {*columns, *roles.values()}, has_age)


def _find_axes(numbers: Mapping[str, Floats], given: Mapping[Role, str]) -> dict[Role, str]:
    """Of several candidates, the plainest name wins, then degrees, and then the finest values."""
    candidates = []
    for name, values in numbers.items():
        role = names.infer_axis_role(name)
        if not role:
            continue
        is_in_degrees = np.nanmax(np.abs(values), initial=0) <= 360
        is_measured = not is_in_degrees or (values % 1 > 0).any()
        distinct_count = len(np.unique(values))
        if is_measured and distinct_count >= MIN_COORDINATE_COUNT:
            is_plain = len(set(names.split_words(name)) - keywords.POINT) == 1
            candidates.append((is_plain, is_in_degrees, distinct_count, name, role))
    axes = {role: name for *_, name, role in sorted(candidates)}  # the last of each role stays
    has_both = {Role.LATITUDE, Role.LONGITUDE} <= {*axes, *given}
    return axes if has_both else {}


def _find_sale_date(dates: Mapping[str, Floats], numbers: Mapping[str, Floats]) -> str | None:
    candidates = [name for name in dates if not names.has_keyword(name, keywords.EARLIER)]
    named = [name for name in candidates if names.is_sale_date_name(name)]
    named = named or [name for name in candidates if names.has_keyword(name, keywords.SALE)]
    if named:
        return min(named, key=lambda name: np.count_nonzero(np.isnan(dates[name])))
    if len(candidates) == 1 and not names.has_keyword(candidates[0], keywords.BUILT | {"lease"}):
        return candidates[0]
    return next(filter(names.is_sale_date_name, numbers), None)


def _match_date_parts(sale_dates: Floats, numbers: Mapping[str, Floats]) -> dict[str, Role]:
    """Beside a sale date, only the values say that a column is its year or its month."""
    roles = {}
    for role, part in (Role.SALE_YEAR, "year"), (Role.SALE_MONTH, "month"):
        expected = extract_date_part(to_dates(sale_dates), part)
        for name, values in numbers.items():
            if np.mean(values == expected) > MIN_AGREEMENT:
                roles[name] = role
    return roles


def _find_period_columns(
    numbers: Mapping[str, Floats], taken_roles: Collection[Role], has_age: bool
) -> dict[str, Role]:
    """Without a sale date. A name that says the sale is preferred to a bare `year` or `month`.

    `has_age` says that another column gives the age of the house, so a bare `year` does not.
    """
    proposals = {name: names.infer_period_role(name) for name in numbers}
    proposed = {role for role, _ in proposals.values()}
    ages = [values for name, values in numbers.items() if names.has_keyword(name, {"age"})]
    has_both = {Role.SALE_YEAR, Role.SALE_MONTH} <= {*proposed, *taken_roles}
    has_context = has_both or has_age or Role.YEAR_BUILT in taken_roles
    columns: dict[Role, str] = {}
    for name in sorted(numbers, key=lambda name: not proposals[name][1]):
        role, is_explicit = proposals[name]
        known = numbers[name][numbers[name] > 0]
        if not role or role in taken_roles or not len(known) or not (is_explicit or has_context):
            continue
        if role == Role.SALE_MONTH:
            is_confirmed = bool(np.isin(known, range(1, 13)).mean() > MIN_AGREEMENT)
        else:
            is_whole_year = is_year_like(known) and not (known % 1).any()
            is_confirmed = is_whole_year and (
                is_explicit or _is_plausible_sale_year(numbers[name], ages)
            )
        if is_confirmed:
            columns.setdefault(role, name)
        elif is_explicit and Role.SALE_DATE not in taken_roles:  # a count, or a decimal year
            columns.setdefault(Role.SALE_DATE, name)
    return {name: role for role, name in columns.items()}


def _is_plausible_sale_year(years: Floats, ages: list[Floats]) -> bool:
    """A year of construction spans decades, or adds up with an age to a nearly constant year."""
    if np.ptp(years[years > 0]) > MAX_SALE_YEAR_SPAN:
        return False
    for age in ages:
        is_known = (years > 0) & ~np.isnan(age)
        if is_known.any() and (years + age)[is_known].std() < years[is_known].std():
            return False
    return True
