"""Commands for game authors."""

from pathlib import Path

import click

from orchestrator.cli.options import DIRECTORY


@click.command("new-game")
@click.argument("name")
@click.argument("directory", metavar="DIR", type=DIRECTORY)
@click.option(
    "--simulator",
    metavar="PATH",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Copy the Python simulator at PATH and its players, and write a draft of the glue.",
)
def create_game(name: str, directory: Path, simulator: Path | None) -> None:
    """Create a small working game, with players and tests.

    A game is named after its directory, so it is written to DIR/NAME, or to DIR itself if that is
    named NAME. While it is the only game in DIR, other commands accept either path as GAME. No
    file is overwritten.
    """
    from orchestrator.scaffolding.new_game import list_next_commands, write_game

    game_directory = write_game(name, directory, simulator)
    files = "__init__.py at each TODO" if simulator else "rules.py and messages.py"
    click.echo(f"Wrote a game to {game_directory}. Edit its {files}. Next:\n")
    for command in list_next_commands(game_directory):
        click.echo(f"  {command}")


@click.command("test-game")
@click.argument("game")
@click.option("--update-golden", is_flag=True, help="Rewrite golden.txt if the rules have changed.")
@click.option(
    "-p",
    "--param",
    "params",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a param of `brief`.",
)
@click.option(
    "--player",
    "players",
    multiple=True,
    metavar="PLAYER",
    help="Also check games of this sample player. Repeat it for a line-up, as in `play`.",
)
def test_game(
    game: str, update_golden: bool, params: tuple[str, ...], players: tuple[str, ...]
) -> None:
    """Run the conformance suite on GAME.

    The exit status is 1 if a check fails.
    """
    from orchestrator.authoring.conformance import run_conformance_checks
    from orchestrator.authoring.errors import ConformanceError
    from orchestrator.services.sample_games import play_sample_games

    sample_records = play_sample_games(game, params, players) if players else ()
    try:
        for message in run_conformance_checks(game, update_golden, params, sample_records):
            click.echo(message)
    except ConformanceError as error:
        click.echo(f"FAILED: {error}")
        raise click.exceptions.Exit(1) from None


@click.command("protocol")
@click.argument("game")
def print_protocol(game: str) -> None:
    """Print GAME's params and messages as Markdown."""
    from engines import catalog
    from orchestrator.authoring.protocol_reference import render_protocol_reference

    click.echo(render_protocol_reference(catalog.load(game)), nl=False)


COMMANDS = [create_game, test_game, print_protocol]
