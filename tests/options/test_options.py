import pytest

from lasso_cli import OptionError
from lasso_cli.options import syntax, values
from lasso_cli.options.jobs import FitOptions, PathOptions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5", [5]),
        ("1e4, 1e8,1e7", [1e8, 1e7, 1e4]),
        ("logspace(1,3,3)", [1000, 100, 10]),
        ("linspace(0, 1, 3)", [1, 0.5, 0]),
    ],
)
def test_penalty_grid_is_sorted_descending(text, expected):
    assert list(values.parse_penalty_grid(text)) == expected


@pytest.mark.parametrize(
    ("option_values", "expected_message"),
    [
        ({"lambda": -1}, "--lambda: `-1` must be at least 0"),
        ({"lambda": "nan"}, "not a number"),
        ({"lambda": "logspace(1,2,1e9)"}, "at most 10,000"),
        ({"cv": 2.7}, "not an integer"),
        ({"normalize": "zscor"}, "Did you mean `zscore`"),
        ({"feature": "a"}, "Did you mean `features`"),
        ({"features": "a +* b"}, r"`\*` at character 4"),
        ({"features": "__import__('os')"}, "not a function"),
        ({"features": "log(cat(a))"}, "several columns"),
        ({"features": "(" * 500 + "a" + ")" * 500}, "at most 100 nested operations"),
        ({"features": "+".join("a" * 500)}, "at most 100 nested operations"),
        ({"features": "a" * 100_001}, "characters long"),
        ({"where": "a = 1"}, "expected `==`"),
        ({"where": "1 < a < 3"}, "between two comparisons"),
        ({"lambda": 1, "l1_penalty": 1}, "cannot be used together"),
        ({"tolerance": 1}, "needs --solver cyclic"),
        ({"lambda": 1, "n_lambdas": 5}, "no effect"),
        ({"lambda": 1, "seed": 5}, "no effect"),
        ({"lambda": 1, "select": "1se"}, "nothing to choose"),
        ({"normalize": "l2", "ddof": 1}, "only with --normalize zscore"),
        ({"valid": "v.csv", "select": "1se"}, "needs cross-validation"),
        ({"fold_column": "f", "cv": 3}, "cannot be used together"),
    ],
)
def test_invalid_or_conflicting_options_are_rejected(option_values, expected_message):
    with pytest.raises(OptionError, match=expected_message):
        FitOptions.from_values(option_values)


def test_fit_cross_validates_by_default_and_path_only_on_request():
    assert FitOptions.from_values({}).cross_validates
    assert not PathOptions.from_values({}).cross_validates
    assert PathOptions.from_values({"select": "1se"}).cross_validates


def test_list_is_split_only_at_commas_outside_parentheses_and_quotes():
    assert syntax.split_list("pairs(a, b), `c, d`, e == 'f, g',") == [
        "pairs(a, b)",
        "`c, d`",
        "e == 'f, g'",
    ]
