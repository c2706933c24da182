"""Render one recorded game as an interactive page.

A game supplies `drawing.py` and `drawing.js` in its directory, or else gets a transcript.
"""

import importlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
from more_itertools import consume
from msgspec import Struct

from engines.api import Deal, End, Game, Reply, Step
from engines.bridges.simulator import get_simulator
from orchestrator.errors import UserError
from orchestrator.gameplay.driver import Moves
from orchestrator.gameplay.record import Playback
from orchestrator.model.params import get_display_value
from orchestrator.model.presentation import Presentation
from orchestrator.model.seating import assign_seats
from orchestrator.reporting.default_frames import build_default_frames
from orchestrator.reporting.html_renderer import (
    ASSETS_DIRECTORY,
    compress_json,
    get_group_color,
    render_page,
)
from orchestrator.reporting.library_frames import build_library_frames
from orchestrator.reporting.simulator_frames import build_simulator_frames
from orchestrator.storage.store import Store

MAX_FRAME_BYTES = 48 << 20  # for all frames; a browser parses this much JSON in a few seconds


class _Drawing(Struct, frozen=True):
    build_frames: Callable[..., Iterable[Any]]
    script: Path
    stylesheets: list[Path]


class _Seat(Struct, frozen=True, rename={"color": "colour"}):
    """An element of `seats` in the public API of drawing.js."""

    group: str
    role: str
    color: str
    score: float


def render_replay(
    game: Game[Any], params: dict[str, Any], record: bytes, groups: Sequence[str], title: str
) -> str:
    """Render the page of `record`. `params` are JSON values, and `groups` has a name per seat."""
    typed_params = msgspec.convert(params, game.params)
    playback = Playback(game, typed_params, record)
    drawing = _load_drawing(game)
    steps = _iter_steps(playback)
    frames, is_truncated = _encode_frames(drawing.build_frames(typed_params, playback.deal, steps))
    consume(steps)  # the outcome requires every step, even if the drawing stopped early

    colors = {group: get_group_color(index) for index, group in enumerate(sorted(set(groups)))}
    seats = [
        _Seat(group, role, colors[group], float(score))
        for group, role, score in zip(
            groups, game.seats(typed_params), playback.outcome.scores, strict=True
        )
    ]
    display_params = {
        name: get_display_value(value)
        for name, value in msgspec.structs.asdict(typed_params).items()
    }
    script_data = {"params": display_params, "seats": seats, "frames": frames}
    context = {
        "title": title,
        "game": game,
        "params": display_params,
        "group_scores": _compute_group_scores(seats),
        "metrics": playback.outcome.metrics,
        "truncated_frame_count": len(frames) if is_truncated else 0,
        "data": compress_json(msgspec.json.encode(script_data)),
    }
    return render_page(
        "replay.html",
        context,
        [ASSETS_DIRECTORY / "replay.css", *drawing.stylesheets],
        [drawing.script, ASSETS_DIRECTORY / "replay.js"],
    )


def render_stored_replay(
    store: Store, game_id: str, presentation: Presentation | None = None
) -> str:
    """Render the page of a stored game. `game_id` may be a unique prefix.

    `presentation` defaults to that of the stored schedule.
    """
    presentation = presentation or store.read_schedule().presentation
    stored_game = store.read_game(game_id)
    provenance, setup = stored_game.provenance, stored_game.setup
    scheduled_game = provenance.scheduled_game
    installed_game = store.load_game(setup.game)
    game = installed_game.select_version(setup.version)
    if game is None:
        raise UserError(
            f"Game {scheduled_game.id} was played with version {setup.version} of {setup.game}, "
            f"but version {installed_game.version} is installed. "
            f"Install version {setup.version} to replay it."
        )
    params = msgspec.convert(setup.params, game.params)
    group_indexes = assign_seats(game, params, Deal(scheduled_game.key), len(scheduled_game.groups))
    groups = [presentation.get_public_name(scheduled_game.groups[index]) for index in group_indexes]
    title = f"{provenance.tournament}, repeat {scheduled_game.repeat}, game {scheduled_game.id}"
    return render_replay(game, setup.params, stored_game.record, groups, title)


def _load_drawing(game: Game[Any]) -> _Drawing:
    if not (game.directory / "drawing.py").is_file():
        script = ASSETS_DIRECTORY / "default_drawing.js"
        frames = build_library_frames if game.library else build_default_frames
        frames = build_simulator_frames if get_simulator(game) else frames
        return _Drawing(frames, script, [script.with_suffix(".css")])
    script, stylesheet = game.directory / "drawing.js", game.directory / "drawing.css"
    if not script.is_file():
        raise UserError(f"{game.directory} has a drawing.py but no drawing.js")
    module = importlib.import_module(f"engines.{game.name}.drawing")
    return _Drawing(module.frames, script, [stylesheet] if stylesheet.is_file() else [])


def _iter_steps(playback: Playback) -> Iterator[tuple[Step, Moves]]:
    """Yield the recorded steps, then the `end` messages as a step with no moves."""
    yield from playback
    end_messages = playback.outcome.ends or [End()] * len(playback.outcome.scores)
    yield Step(dict(enumerate(end_messages)), Reply), {}


def _encode_frames(frames: Iterable[Any]) -> tuple[list[msgspec.Raw], bool]:
    """Encode `frames` until they exceed `MAX_FRAME_BYTES`. Also return whether any remain."""
    encoded_frames: list[msgspec.Raw] = []
    byte_count = 0
    for frame in frames:
        if byte_count > MAX_FRAME_BYTES:
            return encoded_frames, True
        encoded_frames.append(msgspec.Raw(msgspec.json.encode(frame)))
        byte_count += len(encoded_frames[-1])
    return encoded_frames, False


def _compute_group_scores(seats: list[_Seat]) -> list[dict[str, Any]]:
    """Return the seat count and mean score of each group and role."""
    scores: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for seat in seats:
        scores[seat.group, seat.role, seat.color].append(seat.score)
    return [
        {
            "group": group,
            "role": role,
            "color": color,
            "seat_count": len(values),
            "score": fmean(values),
        }
        for (group, role, color), values in sorted(scores.items())
    ]
