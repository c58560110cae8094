"""Formatting of numbers and user-supplied text for display."""

import math
import re

MAX_POSITIONAL_MAGNITUDE = 1e11
MAX_FIXED_MAGNITUDE = 1e5
# C0 and C1 controls, line separators, bidirectional overrides and surrogates
_CONTROL_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Replace control characters with escape sequences, so that input cannot control a terminal."""
    return _CONTROL_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)


def format_number(value: float | None, digits: int = 4) -> str:
    """Round to `digits` significant digits, but keep every integer digit below 1e11."""
    if value is None or not math.isfinite(value):
        return "-"
    if 10 ** (digits - 1) <= abs(value) < MAX_POSITIONAL_MAGNITUDE:
        return f"{value:,.0f}"
    return f"{value:z,.{digits}g}"


def format_fixed(value: float | None, decimals: int) -> str:
    """Round to `decimals` decimal places, or to an integer if `value` is large."""
    if value is None or abs(value) >= MAX_FIXED_MAGNITUDE:
        return format_number(value, 2)
    return f"{value:z.{decimals}f}"


def format_effect(effect: float, logged: bool) -> str:
    """Format a signed effect: a factor as a percentage if `logged`, and otherwise an amount."""
    if not logged:
        sign = "+" if effect > 0 else ""
        return sign + format_number(effect)
    relative_change = effect - 1
    needs_second_decimal = 5e-5 <= abs(relative_change) < 5e-4
    decimals = 2 if needs_second_decimal else 1
    return f"{relative_change:+z.{decimals}%}"


def format_change(before: float, after: float, logged: bool) -> str:
    """Format the effect that turns the price `before` into `after`."""
    return format_effect(after / before if logged else after - before, logged)
