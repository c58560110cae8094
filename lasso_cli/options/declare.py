"""Option declarations: one dataclass field defines a flag, a YAML key and a Python keyword."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import PurePath
from typing import Any, NamedTuple, Self

from lasso_cli.errors import OptionConflictError, OptionError, format_suggestion


class Option(NamedTuple):
    """The declaration of one option, for the parser, the help page and the YAML reader."""

    parse: Callable[[str], Any]
    metavar: str  # empty for a boolean flag
    help: str
    repeatable: bool = False
    opposite: str = ""  # the name of the flag that negates this one
    alias: str = ""
    takes_frame: bool = False  # whether a DataFrame may replace the file
    takes_model: bool = False  # whether a Model may replace a file of a list
    is_output: bool = False  # whether its file is written, and not read

    @property
    def is_file_list(self) -> bool:
        """Whether its items are parsed one by one, because a path may contain a comma."""
        return self.repeatable and self.metavar == "FILE"


class FlagTarget(NamedTuple):
    """The field that a flag sets, and whether the flag negates its value."""

    field_name: str
    is_negated: bool = False


class Frame(NamedTuple):
    """A DataFrame that is passed instead of a file."""

    data: Any
    name: str = "DataFrame"


def declare_option(
    parse: Callable[[str], Any], metavar: str, help: str, *, default: Any = None, **attributes: Any
) -> Any:
    """Declare a dataclass field as an option. A `default` of None means "not given"."""
    declaration = Option(parse, metavar, help, **attributes)
    return field(default=default, metadata={"option": declaration})


def format_flag(name: str) -> str:
    """Convert a field name to its flag: `lambda_` becomes `--lambda`."""
    return "--" + name.strip("_").replace("_", "-")


def _to_argument_text(value: object) -> str:
    """Convert a YAML or Python value to the equivalent command-line argument."""
    if isinstance(value, Mapping):
        return ",".join(f"{key}={item}" for key, item in value.items())
    if isinstance(value, str | bytes) or not hasattr(value, "__iter__"):
        return str(value)
    return ",".join(map(str, value))


def _parse_file_list(declaration: Option, value: object) -> tuple[object, ...]:
    items = []
    for item in value if isinstance(value, list | tuple) else [value]:
        is_model = declaration.takes_model and hasattr(item, "fits")
        items.append(item if is_model else declaration.parse(str(item)))
    return tuple(items)


def _to_json_value(value: object) -> object:
    if type(value) is tuple:  # excludes named tuples, such as terms
        return [_to_json_value(item) for item in value]
    if isinstance(value, PurePath | Frame):
        return value.name  # model files are shared, so they must not disclose directories
    if isinstance(value, int | float) and math.isfinite(value):
        return value
    return str(value)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options:
    """A group of options. Groups combine by inheritance, and each adds its own checks."""

    given: frozenset[str] = frozenset()  # the names of the fields that the user set

    @classmethod
    @cache
    def get_declarations(cls) -> dict[str, Option]:
        """Map each option's field name to its declaration."""
        return {item.name: item.metadata["option"] for item in fields(cls) if item.metadata}

    @classmethod
    @cache
    def get_flags(cls) -> dict[str, FlagTarget]:
        """Map each accepted flag, including aliases and negations, to its field."""
        flags = {}
        for name, declaration in cls.get_declarations().items():
            flags[format_flag(name)] = FlagTarget(name)
            if declaration.alias:
                flags[format_flag(declaration.alias)] = FlagTarget(name)
            if declaration.opposite:
                flags[format_flag(declaration.opposite)] = FlagTarget(name, is_negated=True)
        return flags

    @classmethod
    def parse_option(cls, key: str, value: object) -> tuple[str, Any]:
        """Return the name of the field that `key` sets, and the parsed `value`."""
        flag = format_flag(key)
        flags = cls.get_flags()
        if flag not in flags:
            known_keys = [known.removeprefix("--").replace("-", "_") for known in flags]
            suggestion = format_suggestion(key, known_keys)
            raise OptionError(f"There is no option `{key}` here.{suggestion}")

        name, is_negated = flags[flag]
        declaration = cls.get_declarations()[name]
        if value is None:
            return name, None
        if declaration.takes_frame and hasattr(value, "columns"):
            return name, Frame(value)
        try:
            if declaration.is_file_list:
                return name, _parse_file_list(declaration, value)
            parsed_value = declaration.parse(_to_argument_text(value))
        except OptionError as error:
            raise OptionError(f"{flag}: {error}") from None
        if is_negated:
            return name, not parsed_value
        return name, parsed_value

    @classmethod
    def from_values(cls, values: Mapping[str, object]) -> Self:
        """Parse and validate `values`, in which None means "not given"."""
        parsed_values = {}
        for key, value in values.items():
            name, parsed_value = cls.parse_option(key, value)
            if parsed_value is not None:
                parsed_values[name] = parsed_value
        options = cls(given=frozenset(parsed_values), **parsed_values)
        options.check_combination()
        return options

    def to_dict(self) -> dict[str, Any]:
        """Return every option that has a value, in canonical, JSON-serializable form."""
        values = {}
        for name in self.get_declarations():
            value = getattr(self, name)
            if value is not None:
                values[name.strip("_")] = _to_json_value(value)
        return values

    def check_combination(self) -> None:
        """Raise `OptionError` for options that conflict, or that would have no effect."""

    def filter_given(self, *names: str) -> list[str]:
        """Return those of `names` that the user set to a value other than False."""
        return [name for name in names if name in self.given and getattr(self, name) is not False]

    def require_at_most_one(self, *names: str) -> None:
        """Raise `OptionConflictError` if the user set two or more of `names`."""
        given_names = self.filter_given(*names)
        if len(given_names) > 1:
            conflicting_names = given_names[:2]
            flags = " and ".join(map(format_flag, conflicting_names))
            message = f"{flags} cannot be used together. Choose one."
            raise OptionConflictError(message, conflicting_names)

    def reject_options(self, names: list[str], reason: str) -> None:
        """Raise `OptionConflictError` with `reason` for the first of `names` that the user set."""
        given_names = self.filter_given(*names)
        if given_names:
            name = given_names[0]
            raise OptionConflictError(f"{format_flag(name)} {reason}.", [name])
