"""The `run` command: validate every step of a YAML file, then run the steps in one process."""

import json
import os
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from yaml import Node, SequenceNode

from lasso_cli.cli.command import AnyInvocation, Command, check_output_paths
from lasso_cli.cli.config import ConfigReader, normalize_key
from lasso_cli.cli.registry import COMMAND_NAMES, load_command
from lasso_cli.errors import ConfigError, LassoError
from lasso_cli.reporting.page import Page

MAX_STEP_COUNT = 1_000


class Step(NamedTuple):
    node: Node
    label: str  # identifies the step in error messages
    title: str
    command: Command
    invocation: AnyInvocation
    applicable_default_keys: set[str]


def run_steps(config_path: Path, as_json: bool, quiet: bool) -> None:
    flags = {}
    if as_json:
        flags["json"] = True
    if quiet:
        flags["quiet"] = True
    steps = read_steps(ConfigReader(config_path), flags)
    if as_json:
        _run_with_json_output(config_path, steps)
        return
    for index, step in enumerate(steps):
        if step.title:
            Page().print_title(step.title, is_first=index == 0)
        _run_step(config_path, step)


def _run_with_json_output(config_path: Path, steps: list[Step]) -> None:
    """Buffer the output, so that a failed step leaves no partial JSON document on stdout."""
    with TemporaryFile("w+", encoding="utf-8") as buffer:
        with redirect_stdout(buffer):
            for index, step in enumerate(steps):
                prefix = '{"steps": [' if index == 0 else ","
                metadata = json.dumps({"command": step.command.name, "title": step.title})
                print(f'{prefix} {metadata.removesuffix("}")}, "result":')
                _run_step(config_path, step)
                print("}")
            print("]}")
        buffer.seek(0)
        shutil.copyfileobj(buffer, sys.stdout)


def _run_step(config_path: Path, step: Step) -> None:
    try:
        step.command.run(step.invocation)
    except LassoError as error:
        raise ConfigError(f"{config_path}, {step.label}: {error}") from None
    sys.stdout.flush()


def read_steps(reader: ConfigReader, flags: dict[str, bool]) -> list[Step]:
    """Read and validate every step. `flags` override the options of each."""
    step_nodes, defaults = _read_sections(reader)
    steps = []
    for step_number, node in enumerate(step_nodes, start=1):
        steps.append(_read_step(reader, node, step_number, defaults, flags))
    _check_step_paths(reader, steps)
    for key, node in defaults.items():
        if not any(key in step.applicable_default_keys for step in steps):
            raise reader.build_error(node, f"the default `{key}` has no effect on any step.")
    return steps


def _read_sections(reader: ConfigReader) -> tuple[list[Node], dict[str, Node]]:
    """Return the items of `steps` and the entries of `defaults`."""
    root = reader.parse_document()
    description = "a file for `lasso run`"
    root_entries = reader.read_mapping(root, description)
    if "data" in root_entries and "steps" not in root_entries:
        raise reader.build_error(
            root,
            "`lasso run` needs a list of `steps`. For the options of one command, use "
            f"`lasso fit --config {reader.path}`.",
        )

    sections = reader.read_mapping(root, description, ("defaults", "steps"))
    steps_node = sections.get("steps")
    if not isinstance(steps_node, SequenceNode) or not 0 < len(steps_node.value) <= MAX_STEP_COUNT:
        message = f"`steps` must be a list of 1 to {MAX_STEP_COUNT:,} commands."
        raise reader.build_error(steps_node or root, message)
    if "defaults" not in sections:
        return steps_node.value, {}

    allowed_keys: set[str] = set()
    for name in COMMAND_NAMES:
        allowed_keys.update(load_command(name).get_parameter_names())
    return steps_node.value, reader.read_mapping(sections["defaults"], "`defaults`", allowed_keys)


def _read_step(
    reader: ConfigReader,
    node: Node,
    step_number: int,
    defaults: dict[str, Node],
    flags: dict[str, bool],
) -> Step:
    entries = reader.read_mapping(node, "a step", (*COMMAND_NAMES, "title"))
    title_node = entries.pop("title", None)
    if len(entries) != 1:
        message = f"step {step_number} must name one command, as in `- fit: {{...}}`."
        raise reader.build_error(node, message)
    name, options_node = entries.popitem()
    command = load_command(name)
    label = f"step {step_number} ({name})"

    command_keys = set(map(normalize_key, command.get_parameter_names()))
    option_entries = reader.read_mapping(options_node, f"`{name}`", (*command_keys, "title"))
    title_node = option_entries.pop("title", title_node)
    default_entries = {key: value for key, value in defaults.items() if key in command_keys}
    default_values = reader.read_values(command, default_entries)
    overrides = reader.read_values(command, option_entries) | flags
    with reader.locate_option_errors(node, f"{label}: "):
        invocation, dropped_keys = command.build_invocation_with_defaults(default_values, overrides)
    title = reader.read_scalar("title", title_node) if title_node else ""
    return Step(node, label, title, command, invocation, default_values.keys() - dropped_keys)


def _check_step_paths(reader: ConfigReader, steps: list[Step]) -> None:
    """Require that each input exists or is an earlier output, and that no source is overwritten."""
    generated_real_paths: set[str] = set()
    source_paths = {reader.path}
    for step in steps:
        for path in step.invocation.get_input_paths():
            if os.path.realpath(path) in generated_real_paths:
                continue
            if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
                key = _find_input_key(path, step.invocation)
                raise reader.build_error(
                    step.node,
                    f"{step.label}: the `{key}` file {path} does not exist, "
                    "and no earlier step writes it.",
                )
            source_paths.add(path)
        output_paths = step.invocation.get_output_paths()
        with reader.locate_option_errors(step.node, f"{step.label}: "):
            check_output_paths(output_paths, list(source_paths))
        generated_real_paths.update(map(os.path.realpath, output_paths))


def _find_input_key(path: Path, invocation: AnyInvocation) -> str:
    """Return the key of the option or argument whose value is `path`."""
    for name in invocation.options.get_declarations():
        value = getattr(invocation.options, name)
        if value == path or (isinstance(value, tuple) and path in value):
            return str(name)
    return "model" if path == invocation.model_path else "data"
