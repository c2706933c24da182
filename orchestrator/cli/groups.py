"""Commands for groups that write a player. None of them imports Ray."""

import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from orchestrator.cli.options import DIRECTORY, FILE, json_option, limit_option, sandbox_option

# One option per field of `LocalOptions`.
_LOCAL_OPTIONS = [
    click.option(
        "-p", "--param", "params", multiple=True, metavar="KEY=VALUE", help="Set a game param."
    ),
    limit_option,
    click.option("--no-limits", is_flag=True, help="Disable all limits, for debugging."),
    click.option(
        "--from", "course", type=FILE, help="Use the limits and image of this tournaments.yaml."
    ),
    click.option("--seed", help="The seed of the deals. Default: a random seed."),
    sandbox_option,
]


def _add_local_options(callback: Callable[..., None]) -> Callable[..., None]:
    for add_option in reversed(_LOCAL_OPTIONS):
        callback = add_option(callback)
    return callback


@click.command("new")
@click.argument("game")
@click.argument("directory", metavar="DIR", type=DIRECTORY)
@click.option(
    "--language",
    type=click.Choice(["python", "java", "cpp"]),
    default="python",
    help="The player's language. Default: python.",
)
def create_player(game: str, directory: Path, language: str) -> None:
    """Create a working player for GAME in DIR."""
    from engines import catalog
    from orchestrator.console import print_result
    from orchestrator.scaffolding.new_player import write_starter

    for path in write_starter(catalog.load(game), directory, language):
        print_result(f"Wrote {path}")
    print_result(f"Next: {shlex.join(['tourney', 'play', game, str(directory)])}")


@click.command("play")
@click.argument("game")
@click.argument("players", metavar="PLAYER...", nargs=-1, required=True)
@_add_local_options
@json_option
@click.option("--replay", "replay_path", type=FILE, help="Write the game as an HTML page.")
@click.option(
    "--transcript", "transcript_path", type=FILE, help="Write every request and reply line."
)
def play_game(
    game: str,
    players: tuple[str, ...],
    as_json: bool,
    replay_path: Path | None,
    transcript_path: Path | None,
    **option_values: Any,
) -> None:
    """Play one game.

    GAME is a game's name or directory. PLAYER is a submission's path or an example's name. The
    seats are divided among the players. In a game with several roles, list the players in role
    order.
    """
    from orchestrator.cli.commands.play import run_play
    from orchestrator.services.local_session import LocalOptions, call_with_deferred_trial

    call_with_deferred_trial(
        lambda options: run_play(game, players, options, as_json, replay_path, transcript_path),
        LocalOptions(**option_values),
    )


@click.command("check")
@click.argument("game")
@click.argument("players", metavar="PLAYER...", nargs=-1, required=True)
@_add_local_options
def check_submissions(game: str, players: tuple[str, ...], **option_values: Any) -> None:
    """Build submissions, and play a short game with each.

    Each submission plays all of its roles, twice with one seed. The report has its time and memory,
    and says if the games differ. --from also applies the course's overrides. The exit status is 1
    if any submission fails to build, has a fault or makes an illegal reply.
    """
    from orchestrator.cli.commands.check import run_check
    from orchestrator.services.local_session import LocalOptions, call_with_deferred_trial

    if not call_with_deferred_trial(
        partial(run_check, game, players), LocalOptions(**option_values)
    ):
        sys.exit(1)


@click.command("compare")
@click.argument("game")
@click.argument("player_a", metavar="A")
@click.argument("player_b", metavar="B")
@click.option("--against", "opponents", multiple=True, metavar="PLAYER", help="Add an opponent.")
@click.option(
    "--repeats",
    "deal_count",
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    help="Play exactly N deals. Default: stop once the better player is known, after 5 to 80.",
)
@_add_local_options
@json_option
def compare_players(
    game: str,
    player_a: str,
    player_b: str,
    opponents: tuple[str, ...],
    deal_count: int | None,
    as_json: bool,
    **option_values: Any,
) -> None:
    """Estimate which of two players is better.

    A and B play the same deals in the same seats. The output is the mean paired difference in each
    metric, with a 95% confidence interval.
    """
    from orchestrator.cli.commands.compare import run_compare
    from orchestrator.services.local_session import LocalOptions, call_with_deferred_trial

    call_with_deferred_trial(
        partial(run_compare, game, (player_a, player_b), opponents, deal_count, as_json=as_json),
        LocalOptions(**option_values),
    )


COMMANDS = [create_player, play_game, check_submissions, compare_players]
