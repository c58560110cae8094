"""Command definitions, and the conversion of flags or YAML keys to a validated invocation."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from lasso_cli.cli.output_options import OutputOptions
from lasso_cli.errors import DataError, OptionConflictError, OptionError
from lasso_cli.options.declare import Option, Options, format_flag
from lasso_cli.options.values import parse_path

STDIN_ARGUMENT = "-"
NO_MODEL_PATH = Path()


class Invocation[OptionsT: Options, OutputOptionsT: OutputOptions](NamedTuple):
    """The validated arguments and options of one run of a command."""

    model_path: Path  # `NO_MODEL_PATH` if the command takes no model
    data_sources: list[str]
    options: OptionsT
    output_options: OutputOptionsT

    def get_input_paths(self) -> list[Path]:
        paths = [Path(source) for source in self.data_sources if source != STDIN_ARGUMENT]
        if self.model_path != NO_MODEL_PATH:
            paths.append(self.model_path)
        return paths + _get_path_values(self.options, is_output=False)

    def get_output_paths(self) -> list[Path]:
        paths = _get_path_values(self.options, is_output=True)
        return paths + _get_path_values(self.output_options, is_output=False)


type AnyInvocation = Invocation[Any, Any]


def _get_path_values(options: Options, is_output: bool) -> list[Path]:
    """Return the paths among the options whose declarations have that `is_output`."""
    values: list[object] = []
    for name, declaration in options.get_declarations().items():
        if declaration.is_output == is_output:
            value = getattr(options, name)
            values += value if value and declaration.is_file_list else [value]
    return [value for value in values if isinstance(value, Path)]


class Command(NamedTuple):
    """A subcommand. The docstring of `run` is its help text."""

    name: str
    run: Callable[[AnyInvocation], None]
    argument_names: tuple[str, ...]  # among "model" and "data"
    options_type: type[Options]
    output_options_type: type[OutputOptions]
    optional_argument_names: tuple[str, ...] = ()

    def get_declarations(self) -> dict[str, Option]:
        return self.options_type.get_declarations() | self.output_options_type.get_declarations()

    def get_parameter_names(self) -> dict[str, str]:
        """Map each accepted key, in flag form, to the argument or option that it sets."""
        names = {format_flag(name): name for name in self.argument_names}
        flags = self.options_type.get_flags() | self.output_options_type.get_flags()
        for flag, target in flags.items():
            names[flag] = target.field_name
        return names

    def get_parameter_name(self, key: str) -> str:
        return self.get_parameter_names()[format_flag(key)]

    def is_file_parameter(self, key: str) -> bool:
        name = self.get_parameter_name(key)
        return name in self.argument_names or self.get_declarations()[name].metavar == "FILE"

    def is_file_list_parameter(self, key: str) -> bool:
        name = self.get_parameter_name(key)
        if name in self.argument_names:
            return name == "data"
        return self.get_declarations()[name].is_file_list

    def is_output_option(self, key: str) -> bool:
        return format_flag(key) in self.output_options_type.get_flags()

    def validate_option(self, key: str, value: object) -> None:
        """Validate one option's `value`, independently of the other options."""
        options_type = self.output_options_type if self.is_output_option(key) else self.options_type
        options_type.parse_option(key, value)

    def build_options(self, values: Mapping[str, Any]) -> tuple[Options, OutputOptions]:
        """Parse and validate the options in `values`, ignoring the positional arguments."""
        option_values = {}
        output_values = {}
        for key, value in values.items():
            if self.is_output_option(key):
                output_values[key] = value
            elif key not in self.argument_names:
                option_values[key] = value
        options = self.options_type.from_values(option_values)
        return options, self.output_options_type.from_values(output_values)

    def build_invocation(self, values: Mapping[str, Any]) -> AnyInvocation:
        for name in self.argument_names:
            if not values.get(name) and name not in self.optional_argument_names:
                raise OptionError(f"Missing argument {name.upper()}: name the {name} file.")
        takes_model = "model" in self.argument_names
        model_path = parse_path(values["model"]) if takes_model else NO_MODEL_PATH
        data_sources = list(values.get("data") or ())
        options, output_options = self.build_options(values)
        invocation = Invocation(model_path, data_sources, options, output_options)

        input_paths = invocation.get_input_paths()
        if STDIN_ARGUMENT in data_sources:
            input_paths.append(Path("/dev/stdin"))
        check_output_paths(invocation.get_output_paths(), input_paths)
        return invocation

    def build_invocation_with_defaults(
        self, defaults: Mapping[str, Any], overrides: Mapping[str, Any]
    ) -> tuple[AnyInvocation, set[str]]:
        """Apply `overrides` over `defaults`, dropping each default that causes a conflict.

        Return the invocation and the keys of the dropped defaults. A conflict that involves no
        default, or several, is raised.
        """
        overridden_names = set(map(self.get_parameter_name, overrides))
        active_defaults = {}
        for key, value in defaults.items():
            if self.get_parameter_name(key) not in overridden_names:
                active_defaults[key] = value

        dropped_keys: set[str] = set()
        while True:
            try:
                return self.build_invocation({**active_defaults, **overrides}), dropped_keys
            except OptionConflictError as error:
                conflicting_keys = [
                    key for key in active_defaults if self.get_parameter_name(key) in error.names
                ]
                if len(conflicting_keys) != 1:
                    raise
                del active_defaults[conflicting_keys[0]]
                dropped_keys.add(conflicting_keys[0])


def check_output_paths(output_paths: list[Path], input_paths: list[Path]) -> None:
    """Reject an output path that is an input, another output or a directory."""
    for index, path in enumerate(output_paths):
        if any(_is_same_file(path, other) for other in input_paths):
            raise OptionError(
                f"{path} is an input, so it cannot be an output too. Choose another name."
            )
        if any(_is_same_file(path, other) for other in output_paths[:index]):
            raise OptionError(f"{path} is named for two outputs. Choose another name for one.")
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            raise DataError(f"Cannot write {path}: it is a directory.")


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:  # one of them does not exist yet
        return os.path.realpath(first) == os.path.realpath(second)
