"""Generate docs/commands.md from the click commands: `python -m orchestrator.cli.reference`."""

import inspect
import re
import sys

import click

from orchestrator.cli import authoring, grading, groups, server, staff

_SECTIONS = {
    "For groups": groups.COMMANDS,
    "For staff": staff.COMMANDS,
    "For importing and grading": grading.COMMANDS,
    "For a course with a server": server.COMMANDS,
    "For game authors": authoring.COMMANDS,
}
_INTRODUCTION = """\
# Commands

<!-- Generated from orchestrator/cli by `make generated`. Do not edit. -->

`tourney COMMAND --help` prints a command's section of this page, and `tourney --version` prints the
version. The exit status is 0 on success, 2 for an error in your files or arguments, 130 after
Ctrl-C, and 1 for any other failure."""


def render_command_reference() -> str:
    """Return the Markdown page that documents every command and option."""
    blocks = [_INTRODUCTION]
    for title, commands in _SECTIONS.items():
        blocks += [f"## {title}", *map(_render_command, commands)]
    return "\n\n".join(blocks) + "\n"


def _render_command(command: click.Command) -> str:
    context = click.Context(command)
    usage = " ".join(["tourney", str(command.name), *command.collect_usage_pieces(context)])
    blocks = [
        f"### `tourney {command.name}`",
        f"```text\n{usage}\n```",
        _quote_option_names(inspect.cleandoc(command.help or "")),
    ]
    if options := [param for param in command.params if isinstance(param, click.Option)]:
        rows = [_render_option(option, context) for option in options]
        blocks.append("\n".join(["| Option | Description |", "|---|---|", *rows]))
    return "\n\n".join(blocks)


def _render_option(option: click.Option, context: click.Context) -> str:
    signature = ", ".join(option.opts)
    if not option.is_flag:
        signature += f" {option.make_metavar(context)}"
    description = _quote_option_names(option.help or "")
    if option.multiple:
        description += " Repeatable."
    cells = [cell.replace("|", "\\|") for cell in (f"`{signature}`", description)]
    return f"| {' | '.join(cells)} |"


def _quote_option_names(text: str) -> str:
    return re.sub(r"(?<!\S)--[a-z-]+", r"`\g<0>`", text)


if __name__ == "__main__":
    sys.stdout.write(render_command_reference())
