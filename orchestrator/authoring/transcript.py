"""Renders a game as text, so that two runs can be compared. Golden files depend on the format."""

import textwrap
from itertools import chain, zip_longest
from typing import Any

import msgspec
from msgspec import Struct

from engines.api import Game, NoMove, Outcome, Request, Start, Step
from orchestrator.gameplay.driver import Moves
from orchestrator.gameplay.record import Playback

_MAX_LINE_LENGTH = 160


class Transcript(Struct):
    steps: list[list[str]] = []  # two lines per seat: the request, then the move
    end_lines: list[str] = []
    outcome_lines: list[str] = []

    def add_step(self, step: Step, moves: Moves) -> None:
        lines = []
        for seat, request in step.requests.items():
            move = moves[seat]
            if isinstance(move, NoMove):
                move_text = "(out)" if move.out else "(illegal)"
            else:
                move_text = format_json(move)
            lines += [_format_request(seat, request), f"seat {seat} ← {move_text}"]
        self.steps.append(lines)

    def add_outcome(self, outcome: Outcome) -> None:
        self.end_lines = [_format_request(seat, end) for seat, end in enumerate(outcome.ends)]
        series = {"score": outcome.scores, **outcome.seat_metrics}
        series |= {name: [value] for name, value in outcome.metrics.items()}
        for name, curves in outcome.curves.items():
            series |= {f"curve {name}, seat {seat}": values for seat, values in curves.items()}
        self.outcome_lines = [
            f"{name}: {' '.join(str(float(value)) for value in values)}"
            for name, values in series.items()
        ]

    def list_lines(self) -> list[str]:
        steps = (
            [f"step {index}, {line}" for line in lines] for index, lines in enumerate(self.steps)
        )
        return list(chain(*steps, self.end_lines, self.outcome_lines))


def transcribe_record(game: Game[Any], params: Any, record: bytes) -> Transcript:
    transcript, playback = Transcript(), Playback(game, params, record)
    for step, moves in playback:
        transcript.add_step(step, moves)
    transcript.add_outcome(playback.outcome)
    return transcript


def find_first_difference(expected: list[str], actual: list[str]) -> str | None:
    """Return the first pair of differing lines as indented text, or None if all are equal."""
    for expected_line, actual_line in zip_longest(expected, actual, fillvalue="(no line)"):
        if expected_line != actual_line:
            character_pairs = enumerate(zip_longest(expected_line, actual_line))
            column = next(index for index, (left, right) in character_pairs if left != right)
            start = 0 if column < _MAX_LINE_LENGTH - 20 else column - _MAX_LINE_LENGTH // 2
            return textwrap.indent(
                f"expected: {truncate_line(expected_line, start)}\n"
                f"actual:   {truncate_line(actual_line, start)}",
                "  ",
            )
    return None


def get_game_fields(request: Request) -> dict[str, Any]:
    """Return the JSON fields of `request`, except `type` and those that the referee sets."""
    fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(request))
    excluded = ("type", *Start.__struct_fields__) if isinstance(request, Start) else ("type",)
    return {name: value for name, value in fields.items() if name not in excluded}


def format_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def truncate_line(line: str, start: int = 0) -> str:
    end = start + _MAX_LINE_LENGTH
    return ("…" if start else "") + line[start:end] + ("…" if len(line) > end else "")


def _format_request(seat: int, request: Request) -> str:
    if isinstance(request, Start):
        return f"seat {seat} → {format_json({'type': 'start'} | get_game_fields(request))}"
    return f"seat {seat} → {format_json(request)}"
