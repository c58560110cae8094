"""YAML config files. Every value is read as text, and parsed like the argument of its flag."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from lasso_cli.cli.command import STDIN_ARGUMENT, AnyInvocation, Command, check_output_paths
from lasso_cli.errors import ConfigError, DataError, OptionError, format_suggestion
from lasso_cli.io.decoding import Decoder
from lasso_cli.text import quote_text

MAX_FILE_BYTES = 1_000_000
MAX_EXPANDED_LENGTH = 5_000_000  # characters, after aliases, merges and defaults are expanded
NULL_SCALARS = ("", "~", "null", "Null", "NULL")
MERGE_KEY = "<<"
FLAG_PATTERN = re.compile(r"(?<![\w`])--[a-z][a-z0-9-]*")


@dataclass
class ConfigReader:
    """Reads the YAML node graph, whose source positions give each error its line number."""

    path: Path
    expanded_length: int = 0

    def build_invocation(self, command: Command, flags: dict[str, Any]) -> AnyInvocation:
        """Build the invocation for `--config`, in which `flags` override the file."""
        root = self.parse_document()
        if "steps" in self.read_mapping(root, "a config"):
            raise self.build_error(root, "this file has `steps`, so it is for `lasso run`.")
        entries = self.read_mapping(root, f"`{command.name}`", command.get_parameter_names())
        values = self.read_values(command, entries)

        def check_file_options() -> None:
            """Report a conflict within the file as a `ConfigError`, not as a usage error."""
            with self.locate_option_errors(root):
                command.build_options(values)

        try:
            invocation, dropped_keys = command.build_invocation_with_defaults(values, flags)
        except OptionError:
            check_file_options()
            raise
        if dropped_keys:
            check_file_options()
        check_output_paths(invocation.get_output_paths(), [self.path])
        return invocation

    def parse_document(self) -> Node:
        """Return the root node of the file."""
        content = self._read_bytes()
        try:
            utf8_content = b"".join(Decoder(iter([content]), str(self.path), None))
            text = utf8_content.decode().replace("\N{NO-BREAK SPACE}", " ")
            root: Node | None = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line_number = error.problem_mark.line + 1 if error.problem_mark else 1
            has_tab = "'\\t'" in str(error.problem)
            cause = "indent with spaces, not tabs" if has_tab else error.problem
            raise ConfigError(
                f"{self.path}, line {line_number}: this is not valid YAML ({cause})."
            ) from None
        except yaml.YAMLError, DataError:
            raise ConfigError(f"{self.path} is not YAML text. Save it as UTF-8.") from None
        except RecursionError:
            raise ConfigError(f"{self.path} is nested too deeply to be a config.") from None
        if root is None:
            raise ConfigError(f"{self.path} is empty.")
        return root

    def _read_bytes(self) -> bytes:
        try:
            with self.path.open("rb") as stream:
                content = stream.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise ConfigError(f"Cannot read {self.path}: {error.strerror}.") from None
        if len(content) > MAX_FILE_BYTES:
            raise ConfigError(
                f"{self.path} is larger than {MAX_FILE_BYTES:,} bytes, the limit for a config."
            )
        return content

    def build_error(self, node: Node, message: str) -> ConfigError:
        return ConfigError(f"{self.path}, line {node.start_mark.line + 1}: {message}")

    @contextmanager
    def locate_option_errors(self, node: Node, prefix: str = "") -> Iterator[None]:
        """Convert an `OptionError` to a `ConfigError` at `node` that names keys, not flags."""
        try:
            yield
        except OptionError as error:
            message = FLAG_PATTERN.sub(lambda flag: f"`{normalize_key(flag[0])}`", str(error))
            raise self.build_error(node, prefix + message) from None

    def read_mapping(
        self, node: Node, description: str, allowed_keys: Iterable[str] | None = None
    ) -> dict[str, Node]:
        """Return the entries of the mapping `node`, including those that `<<` merges into it.

        A mapping's own keys override merged ones, and in `<<: [*a, *b]` those of `a` override those
        of `b`. With `allowed_keys`, keys are normalized, and unknown keys are rejected.
        """
        normalized_keys = None if allowed_keys is None else set(map(normalize_key, allowed_keys))
        entries: dict[str, Node] = {}
        visited_nodes = set()  # a second visit adds no key, so skipping it also ends cycles
        stack = [node]  # depth-first order is the order of precedence
        while stack:
            current_node = stack.pop()
            if current_node in visited_nodes:
                continue
            visited_nodes.add(current_node)
            own_entries = self._read_own_entries(current_node, description, normalized_keys)
            if MERGE_KEY in own_entries:
                merged_nodes = _get_items(own_entries.pop(MERGE_KEY))
                self._add_expanded_length(node, len(merged_nodes))
                stack.extend(reversed(merged_nodes))
            self._add_expanded_length(node, sum(len(key) + 1 for key in own_entries))
            for key, value_node in own_entries.items():
                entries.setdefault(key, value_node)
            description = f"`{MERGE_KEY}`"
        return entries

    def _read_own_entries(
        self, node: Node, description: str, allowed_keys: Collection[str] | None
    ) -> dict[str, Node]:
        if _is_null(node):
            return {}
        if not isinstance(node, MappingNode):
            raise self.build_error(node, f"{description} must be a mapping of `key: value` lines.")
        entries: dict[str, Node] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, ScalarNode):
                raise self.build_error(key_node, "a key must be plain text.")
            key = key_node.value if allowed_keys is None else normalize_key(key_node.value)
            if key in entries:
                raise self.build_error(key_node, f"the key `{key}` appears twice.")
            if allowed_keys is not None and key not in allowed_keys and key != MERGE_KEY:
                suggestion = format_suggestion(key, allowed_keys)
                message = f"{description} takes no key {quote_text(key_node.value)}.{suggestion}"
                raise self.build_error(key_node, message)
            entries[key] = value_node
        return entries

    def read_scalar(self, key: str, node: Node) -> str:
        if not isinstance(node, ScalarNode):
            raise self.build_error(node, f"`{key}` must be a single value here.")
        return str(node.value)

    def read_values(self, command: Command, entries: dict[str, Node]) -> dict[str, Any]:
        """Convert `entries` to validated values for `command`. A null becomes None."""
        values: dict[str, Any] = {}
        for key, node in entries.items():
            values[key] = None if _is_null(node) else self._read_value(command, key, node)
        return values

    def _read_value(self, command: Command, key: str, node: Node) -> str | list[str]:
        items = self._read_items(key, node)
        self._add_expanded_length(node, sum(map(len, items)))
        is_file_list = command.is_file_list_parameter(key)
        if command.is_file_parameter(key):
            if not is_file_list and len(items) != 1:
                raise self.build_error(node, f"`{key}` takes one file.")
            items = [self._resolve_path(key, node, item) for item in items]
        if is_file_list:
            return items
        value = ",".join(items)
        if key not in command.argument_names:
            with self.locate_option_errors(node):
                command.validate_option(key, value)
        return value

    def _read_items(self, key: str, node: Node) -> list[str]:
        """Read a scalar or a sequence as its items, and a mapping as `name=value` items."""
        if not isinstance(node, MappingNode):
            return [self.read_scalar(key, item_node) for item_node in _get_items(node)]
        items = []
        for name, value_node in self.read_mapping(node, key).items():
            items.append(f"{name}={self.read_scalar(key, value_node)}")
        return items

    def _resolve_path(self, key: str, node: Node, file_name: str) -> str:
        """Resolve `file_name` against the directory of the config file."""
        if "\0" in file_name or not file_name.strip():
            raise self.build_error(node, f"`{key}` is not a file name.")
        if file_name == STDIN_ARGUMENT:
            return file_name
        # Path.expanduser raises on a name such as `~draft.csv`.
        return str(self.path.parent / os.path.expanduser(file_name))  # noqa: PTH111

    def _add_expanded_length(self, node: Node, length: int) -> None:
        self.expanded_length += length
        if self.expanded_length > MAX_EXPANDED_LENGTH:
            raise self.build_error(
                node,
                "with its aliases, merges and defaults expanded, this config exceeds the limit of "
                f"{MAX_EXPANDED_LENGTH:,} characters.",
            )


def normalize_key(name: str) -> str:
    """Convert a flag or a key to its canonical key: `--l1-penalty` becomes `l1_penalty`."""
    return name.strip().lower().replace("-", "_").strip("_")


def _get_items(node: Node) -> list[Node]:
    """Return the items of a sequence. Any other node is a sequence of one item."""
    if isinstance(node, SequenceNode):
        return list(node.value)
    return [node]


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value in NULL_SCALARS
