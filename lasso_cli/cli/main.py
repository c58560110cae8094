"""The click application: builds flags from option declarations, and maps errors to exit codes."""

import errno
import os
import sys
from pathlib import Path
from typing import Any, override

import click

from lasso_cli.cli.command import Command
from lasso_cli.cli.registry import COMMAND_NAMES, load_command
from lasso_cli.errors import LassoError, OptionError, format_suggestion
from lasso_cli.options.declare import Option, format_flag
from lasso_cli.version import __version__
lazy from lasso_cli.cli.config import ConfigReader
lazy from lasso_cli.cli.run import run_steps
lazy from lasso_cli.reporting.messages import print_error

CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
SHORT_FLAGS = {"output": "-o", "quiet": "-q", "verbose": "-v"}
PATH_TYPE = click.Path(readable=False)  # for shell completion only; the readers report errors
STORAGE_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
FAILURE_EXIT_CODE = 1
USAGE_EXIT_CODE = 2


class CommandGroup(click.Group):
    """Loads subcommands lazily, and reports expected errors without a traceback."""

    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMAND_NAMES, *self.commands]

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMAND_NAMES:
            return _build_click_command(load_command(cmd_name))
        return self.commands.get(cmd_name)

    @override
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        known_names = self.list_commands(ctx)
        if name not in known_names and not name.startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"No such command {name!r}.{format_suggestion(name, known_names)}")
        return super().resolve_command(ctx, args)

    @override
    def invoke(self, ctx: click.Context) -> Any:
        exit_code = FAILURE_EXIT_CODE
        try:
            return super().invoke(ctx)
        except OptionError as error:
            message = str(error)
            exit_code = USAGE_EXIT_CODE
        except LassoError as error:
            message = str(error)
        except MemoryError:
            message = "The job ran out of memory. Use fewer terms, levels, folds or penalties."
        except OSError as error:
            if error.errno not in STORAGE_FULL_ERRNOS:
                raise
            message = f"Cannot write the results: {error.strerror}."
            sys.stdout = None  # prevents a second failed flush at interpreter exit
        print_error(message)
        raise click.exceptions.Exit(exit_code)


@click.group("lasso", cls=CommandGroup, context_settings=CONTEXT_SETTINGS)
@click.version_option(__version__, prog_name="lasso")
def cli() -> None:
    """Exact lasso models of house prices, by coordinate descent.

    \b
    Example:
      lasso fit sales.csv --expand -o model.json
      lasso predict model.json houses.csv -o prices.csv
    """
    # Plots are only saved to files, so they need no backend. Importing matplotlib fails if this
    # variable names one that is not installed, as it does in a notebook's subprocesses.
    os.environ.pop("MPLBACKEND", None)


@cli.command("run")
@click.argument("config", type=PATH_TYPE)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document for all the steps.")
@click.option("-q", "--quiet", is_flag=True, help="Give --quiet to every step.")
def run_config(config: str, as_json: bool, quiet: bool) -> None:
    """Run the steps of a YAML file, in one process.

    Keys are the long option names, plus `data` and `model`. Paths are relative to the file. Every
    step is checked before the first one starts.

    \b
    Example:
      lasso run configs/assignment2.yaml
    """
    run_steps(Path(config), as_json, quiet)


def _build_click_command(command: Command) -> click.Command:
    def run_command(config: str | None, **values: Any) -> None:
        given_values = {key: value for key, value in values.items() if value not in (None, ())}
        if config is None:
            invocation = command.build_invocation(given_values)
        else:
            invocation = ConfigReader(Path(config)).build_invocation(command, given_values)
        command.run(invocation)

    parameters: list[click.Parameter] = []
    for name in command.argument_names:
        parameters.append(_build_click_argument(name, name in command.optional_argument_names))
    for name, declaration in command.get_declarations().items():
        parameters.append(_build_click_option(name, declaration))
    config_help = "Read options from a YAML file. Flags win over it."
    parameters.append(click.Option(["--config"], type=PATH_TYPE, metavar="FILE", help=config_help))
    return click.Command(
        command.name, params=parameters, callback=run_command, help=command.run.__doc__
    )


def _build_click_argument(name: str, is_optional: bool) -> click.Argument:
    """Arguments are optional for click, because `--config` may supply them."""
    if name == "data":
        metavar = "[DATA...]" if is_optional else "DATA..."
        return click.Argument([name], nargs=-1, required=False, type=PATH_TYPE, metavar=metavar)
    return click.Argument([name], required=False, type=PATH_TYPE, metavar=name.upper())


def _build_click_option(name: str, declaration: Option) -> click.Option:
    """Values stay text here, so that one parser validates flags, YAML keys and keywords."""
    flags = [format_flag(name)]
    if name in SHORT_FLAGS:
        flags.append(SHORT_FLAGS[name])
    if declaration.alias:
        flags.append(format_flag(declaration.alias))

    if not declaration.metavar:
        if declaration.opposite:
            flags[0] += f"/{format_flag(declaration.opposite)}"
        return click.Option([*flags, name], is_flag=True, default=None, help=declaration.help)

    complete_value = None
    if "|" in declaration.metavar:
        complete_value = click.Choice(declaration.metavar.split("|")).shell_complete
    return click.Option(
        [*flags, name],
        type=PATH_TYPE if declaration.metavar == "FILE" else str,
        metavar=declaration.metavar,
        multiple=True,
        callback=None if declaration.repeatable else _reduce_repeated_values,
        help=declaration.help,
        shell_complete=complete_value,
    )


def _reduce_repeated_values(
    _context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> str | None:
    """Join repeated `--where` conditions, and reject other repeats, which click would ignore."""
    if not values:
        return None
    if len(set(values)) == 1:
        return values[0]
    if parameter.name == "where":
        return " and ".join(f"({condition})" for condition in values)
    raise click.BadParameter("it is given more than once.")
