"""`tourney play`: play one game, and print its result."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from orchestrator.cli.commands.output import format_seat_log, open_output_file, print_json
from orchestrator.console import format_table, print_result, print_status
from orchestrator.formatting import format_number
from orchestrator.model.params import format_param_value, get_display_params
from orchestrator.model.results import (
    GameOutput,
    SeatResult,
    aggregate_group_results,
    aggregate_logs,
)
from orchestrator.services.local_session import LocalOptions, LocalSession, open_local_session
from orchestrator.services.single_game import build_lineup, play_single_game, render_game_replay

_MAX_SEAT_ROWS = 12


def run_play(
    game_reference: str,
    player_references: Sequence[str],
    options: LocalOptions,
    as_json: bool,
    replay_path: Path | None,
    transcript_path: Path | None,
) -> None:
    """Play one game, write the requested files, and print the result."""
    with open_local_session(game_reference, options) as session, contextlib.ExitStack() as stack:
        print_status(f"Sandbox: {session.sandbox_description}")
        lineup = build_lineup(session, player_references)
        # Open after the builds, so that a build error truncates no file, and before the game, so
        # that an unwritable path fails early.
        replay_file, transcript_file = (
            stack.enter_context(open_output_file(path)) if path else None
            for path in (replay_path, transcript_path)
        )
        output = play_single_game(session, lineup, transcript_file)
        if replay_file:
            replay_file.write(render_game_replay(session, output).encode())
    if as_json:
        _print_game_json(session, output)
    else:
        _print_game(session, output)
    for label, path in ("Transcript", transcript_path), ("Replay", replay_path):
        if path:
            print_status(f"{label}: {path}")


def _print_game_json(session: LocalSession, output: GameOutput) -> None:
    print_json(
        {
            "game": session.game.name,
            "params": get_display_params(session.game, session.setup.params),
            "seed": session.seed,
            "sandbox": session.setup.sandbox,
            "metrics": output.metrics,
            "seats": output.seats,
        }
    )


def _print_game(session: LocalSession, output: GameOutput) -> None:
    game = session.game
    params = get_display_params(game, session.setup.params)
    params_text = " ".join(f"{key}={format_param_value(value)}" for key, value in params.items())
    print_result(f"{game.title}  {params_text}  --seed {session.seed}\n")
    print_result(_format_seat_table(output.seats))
    footer = [f"{name}: {format_number(value)}" for name, value in output.metrics.items()]
    footer += [
        f"For the {role.name}, lower is better." for role in game.roles if role.lower_is_better
    ]
    if footer:
        print_result("\n" + "\n".join(footer))
    for log in aggregate_logs(output.seats):
        print_result(f"\n{format_seat_log(log)}")


def _format_seat_table(seats: list[SeatResult]) -> str:
    """Format one row per seat, or per group and role if there are over `_MAX_SEAT_ROWS` seats."""
    is_per_seat = len(seats) <= _MAX_SEAT_ROWS
    results = (
        [aggregate_group_results([seat])[0] for seat in seats]
        if is_per_seat
        else aggregate_group_results(seats)
    )
    header = [
        *("group", "role", "status", "seat" if is_per_seat else "seats"),
        *("score", *results[0].metrics, "illegal", "cpu s"),
    ]
    rows = [
        [
            *(result.group, result.role, result.status),
            str(index if is_per_seat else result.seats),
            *map(format_number, [result.score, *result.metrics.values()]),
            *(str(result.illegal), f"{result.cpu_seconds:.3f}"),
        ]
        for index, result in enumerate(results)
    ]
    return format_table([header, *rows], left=3)
