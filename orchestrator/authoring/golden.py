"""Writes and checks golden.txt, the readable transcript of one short game that pins the rules.

The file ends with the game's record, and the check plays that record back, so a change to the reply
fuzzer does not invalidate it. Course staff keep these files: the text format must not change.
"""

import base64
import hashlib
import re
import textwrap
from pathlib import Path
from typing import Any

import msgspec

from engines.api import Deal, Game, Reply, Step
from orchestrator.authoring.errors import ConformanceError
from orchestrator.authoring.reply_fuzzer import ReplyFuzzer
from orchestrator.authoring.simulation import simulate_game
from orchestrator.authoring.transcript import (
    Transcript,
    find_first_difference,
    transcribe_record,
    truncate_line,
)
from orchestrator.model.params import get_display_value

_LEADING_STEP_COUNT, _TRAILING_STEP_COUNT = 12, 4
_MAX_SEATS, _MAX_OUTCOME_LINES = 3, 8
_MALFORMED_REPLY_INTERVAL, _PREFERRED_REPLY_BYTES = 11, 60
_RECORD_HEADER = "# The deal and all the moves, packed\n"
_FLOAT_PATTERN = re.compile(r"\d+\.\d+(?:e[-+]?\d+)?")


def get_golden_path(game: Game[Any]) -> Path:
    return game.directory / "golden.txt"


def write_golden_file(game: Game[Any], params: Any) -> None:
    """Simulate a game of legal and periodically malformed replies, and write its golden file."""
    fuzzer, reply_count = ReplyFuzzer(params), 0

    def generate_reply(step: Step, seat: int) -> bytes:
        nonlocal reply_count
        reply_count += step.reply is not Reply
        for _ in range(4):  # short replies keep the transcript readable and the record small
            if len(line := fuzzer.generate_legal_reply(step, seat)) <= _PREFERRED_REPLY_BYTES:
                break
        return b"{" if reply_count and reply_count % _MALFORMED_REPLY_INTERVAL == 0 else line

    record = simulate_game(game, params, Deal(b"golden"), generate_reply).record
    text = _render_golden_text(game, params, record)
    encoded_record = base64.encodebytes(record).decode()
    get_golden_path(game).write_text(text + _RECORD_HEADER + encoded_record, "utf-8")


def check_golden_file(game: Game[Any], params: Any) -> None:
    """Raise `ConformanceError` unless the rules reproduce the golden file from its record."""
    path = get_golden_path(game)
    if not path.is_file():
        raise ConformanceError(f"{path} is missing")
    expected, _, encoded_record = path.read_text("utf-8-sig", "replace").partition(_RECORD_HEADER)
    try:
        actual = _render_golden_text(game, params, base64.b64decode(encoded_record))
    except Exception as error:  # modified rules may raise any exception for the recorded moves
        raise ConformanceError(f"the record in {path} cannot be played back: {error}") from None
    if difference := find_first_difference(expected.splitlines(), actual.splitlines()):
        raise ConformanceError(f"the game does not match {path}:\n{difference}")


def hash_transcript(transcript: Transcript) -> str:
    """Hash every request, move and score of `transcript`, identically on every machine."""
    text = _round_floats("\n".join(transcript.list_lines()))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _render_golden_text(game: Game[Any], params: Any, record: bytes) -> str:
    transcript = transcribe_record(game, params, record)
    display_params = {
        name: get_display_value(value) for name, value in msgspec.structs.asdict(params).items()
    }
    params_json = msgspec.json.encode(display_params, order="sorted").decode()
    lines = [
        "# One game of made-up moves. `tourney test-game GAME --update-golden` rewrites this file.",
        f"version {game.version}, params {params_json}",
    ]
    omitted_steps = range(_LEADING_STEP_COUNT, len(transcript.steps) - _TRAILING_STEP_COUNT)
    for index, step_lines in enumerate(transcript.steps):
        if index not in omitted_steps:
            lines += ["", f"# Step {index}", *_truncate_seats(step_lines, lines_per_seat=2)]
        elif index == omitted_steps[0]:
            lines += ["", f"# Steps {index} to {omitted_steps[-1]} are not shown"]
    lines += ["", "# The end", *_truncate_seats(transcript.end_lines, lines_per_seat=1), ""]
    for line in transcript.outcome_lines[:_MAX_OUTCOME_LINES]:
        lines += textwrap.wrap(_round_floats(line), 100, subsequent_indent="  ", max_lines=8)
    digest = hash_transcript(transcript)
    return "\n".join(
        [*lines, "", f"A hash of all messages and figures, shown or not: {digest}\n\n"]
    )


def _truncate_seats(lines: list[str], lines_per_seat: int) -> list[str]:
    """Keep the lines of the first `_MAX_SEATS` seats, and append the count of the others."""
    omitted_count = len(lines) // lines_per_seat - _MAX_SEATS
    kept = [truncate_line(_round_floats(line)) for line in lines[: lines_per_seat * _MAX_SEATS]]
    return [*kept, f"({omitted_count} more seats)"] if omitted_count > 0 else kept


def _round_floats(text: str) -> str:
    """Round to 8 significant digits: the last digits vary between machines and Python versions."""
    return _FLOAT_PATTERN.sub(lambda match: f"{float(match[0]):.8g}", text)
