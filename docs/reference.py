"""Print the command reference, generated from the CLI's help text. `make docs` saves it."""

import click

from lasso_cli.cli.main import cli


def render_reference() -> str:
    root_context = click.Context(cli, info_name="lasso", terminal_width=100, **cli.context_settings)
    sections = ["# Commands\n\n`make docs` generates this page from `lasso COMMAND --help`.\n"]
    for name in cli.list_commands(root_context):
        command = cli.get_command(root_context, name)
        assert command
        help_text = command.get_help(click.Context(command, parent=root_context, info_name=name))
        sections.append(f"## {name}\n\n```text\n{help_text}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    print(render_reference(), end="")
