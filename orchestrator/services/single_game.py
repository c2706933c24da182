"""Play one game in a local session, with an optional transcript and replay page."""

from collections.abc import Sequence
from functools import partial
from typing import IO

from orchestrator.gameplay.referee import BuiltPlayer
from orchestrator.model.results import GameOutput
from orchestrator.services.local_session import LocalSession


def build_lineup(session: LocalSession, player_references: Sequence[str]) -> list[BuiltPlayer]:
    """Build the players. Raise `UserError` if they are not a valid line-up for the game."""
    lineup = session.build_players(player_references)
    session.create_referee().check_lineup(lineup)
    return lineup


def play_single_game(
    session: LocalSession, lineup: list[BuiltPlayer], transcript_file: IO[bytes] | None = None
) -> GameOutput:
    """Play the session's first deal, and write each protocol line to `transcript_file`."""
    line_observer = partial(_write_transcript_line, transcript_file) if transcript_file else None
    return session.create_referee(line_observer).play_game(session.create_deal(0), lineup)


def render_game_replay(session: LocalSession, output: GameOutput) -> str:
    """Return the HTML replay page of a game that was played in `session`."""
    # Imported lazily: Jinja would slow the startup of every game that needs no replay.
    from orchestrator.reporting.replay_page import render_replay

    groups = [seat.group for seat in output.seats]
    title = f"seed {session.seed}"
    return render_replay(session.game, session.setup.params, output.record, groups, title)


def _write_transcript_line(file: IO[bytes], seat: int, is_request: bool, line: bytes) -> None:
    file.write(b"%d %s %s\n" % (seat, b"<-" if is_request else b"->", line))
