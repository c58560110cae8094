"""The commands that the command line and YAML steps can invoke, each imported on first use."""

from importlib import import_module

from lasso_cli.cli.command import Command

COMMAND_NAMES = (
    "fit",
    "path",
    "predict",
    "evaluate",
    "normalize",
    "step",
    "show",
    "export",
    "report",
)


def load_command(name: str) -> Command:
    command: Command = import_module(f"lasso_cli.cli.{name}").COMMAND
    return command
