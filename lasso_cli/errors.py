"""The package's exceptions. Each message names the cause and the remedy."""

from collections.abc import Iterable
lazy from difflib import get_close_matches

MAX_COMPARED_LENGTH = 100  # bounds the quadratic cost of fuzzy matching


class LassoError(Exception):
    """Base class of the errors that invalid input causes, as opposed to bugs."""


class OptionError(LassoError):
    """An option is malformed, or conflicts with other options."""


class OptionConflictError(OptionError):
    """Options that cannot all take effect. Removing one of `names` resolves the conflict."""

    def __init__(self, message: str, names: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.names = tuple(names)


class DataError(LassoError):
    """A data file cannot be read or written, or lacks the required data."""


class ModelError(LassoError):
    """A model or scales file is corrupt, or has a newer format version."""


class ConfigError(LassoError):
    """A YAML config file is invalid, or one of its steps failed."""


class ExportError(LassoError):
    """A term of the model has no translation to SQL."""


class LimitError(LassoError):
    """The job exceeds a documented limit or the available memory."""


class SolverError(LassoError):
    """An exact fit failed its optimality certificate."""


def format_suggestion(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean `x`?" for the closest match to `word` in `choices`, or ""."""
    choices_by_key = {}
    for choice in choices:
        choices_by_key[_get_last_segment(choice).casefold()] = choice
        choices_by_key[choice.casefold()] = choice
    key = _get_last_segment(word).casefold()[:MAX_COMPARED_LENGTH]
    matches = get_close_matches(key, choices_by_key, n=1)
    if not matches:
        return ""
    return f" Did you mean `{choices_by_key[matches[0]]}`?"


def _get_last_segment(name: str) -> str:
    """Names such as `home/info/area` often differ only after their last slash."""
    return name.rpartition("/")[2]
