"""Checks that no seat can inflate the requests that the other seats must read.

One seat sends legal replies in which one value is oversized. The rules must reject or normalize
such a reply, or not relay it. Growth that takes many replies to accumulate is not detected.
"""

import random
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from engines.api import Deal, Game, Reply, Step
from orchestrator.authoring.errors import ConformanceError
from orchestrator.authoring.reply_fuzzer import ReplyFuzzer, is_legal_reply
from orchestrator.authoring.simulation import SimulatedGame, simulate_game
from orchestrator.authoring.transcript import truncate_line

_INFLATED_BYTES = 40_000
_INFLATED_DIGITS = 1000
_INFLATED_INTEGER_PATTERN = re.compile(rf"\d{{{_INFLATED_DIGITS}}}")
_REPLIES_PER_ROLE, _MAX_DEALS_PER_ROLE = 20, 10
_MAX_CANDIDATES_PER_REPLY = 12


def check_inflation(
    game: Game[Any], params: Any, fuzzer: ReplyFuzzer, baseline: Sequence[SimulatedGame]
) -> None:
    """Raise `ConformanceError` if a request to another seat far exceeds those in `baseline`."""
    baseline_length = max(
        len(line) for simulation in baseline for line in _list_requests(simulation)
    )
    max_length = baseline_length + _INFLATED_BYTES // 2
    seat_roles = list(game.seats(params))
    for role in game.roles:
        generator = _InflatingReplyGenerator(fuzzer, seat_roles.index(role.name))
        for deal_index in range(_MAX_DEALS_PER_ROLE):
            simulation = simulate_game(
                game, params, Deal(f"inflated {deal_index}".encode()), generator
            )
            for line in _list_requests(simulation):
                is_oversized = len(line) > max_length or _INFLATED_INTEGER_PATTERN.search(line)
                if is_oversized and not line.startswith(f"seat {generator.seat} "):
                    raise ConformanceError(
                        f"an oversized reply of seat {generator.seat} is relayed to another seat, "
                        "which can then exceed its limits. Bound the reply's lists, dicts, strings "
                        "and integers with `Meta` or in the check. The request has about "
                        f"{len(line):,} characters:\n  {truncate_line(line)}"
                    )
            if generator.reply_count >= _REPLIES_PER_ROLE:
                break


class _InflatingReplyGenerator:
    """Generates legal replies. Those of `seat` have an oversized value if the check allows one."""

    def __init__(self, fuzzer: ReplyFuzzer, seat: int) -> None:
        self.seat = seat
        self.reply_count = 0
        self._fuzzer = fuzzer
        self._rng = random.Random(0)

    def __call__(self, step: Step, seat: int) -> bytes:
        if seat != self.seat or step.reply is Reply or self.reply_count >= _REPLIES_PER_ROLE:
            return self._fuzzer.generate_repeated_reply(step, seat)
        self.reply_count += 1
        line = self._fuzzer.generate_legal_reply(step, seat)
        candidates = list(_inflate_value(msgspec.json.decode(line), is_root=True))
        self._rng.shuffle(candidates)
        inflated_lines = map(msgspec.json.encode, candidates[:_MAX_CANDIDATES_PER_REPLY])
        return next(
            (inflated for inflated in inflated_lines if is_legal_reply(step, seat, inflated)), line
        )


def _inflate_value(value: Any, is_root: bool = False) -> Iterator[Any]:
    """Yield copies of the JSON `value`, each with one oversized part."""
    match value:
        case bool():
            return
        case int():
            yield 10**_INFLATED_DIGITS
        case str():
            yield value + "x" * _INFLATED_BYTES
        case [first, *_]:
            yield value + [first] * _compute_repeat_count(first)
            for index in sorted({0, len(value) - 1}):
                for item in _inflate_value(value[index]):
                    yield [*value[:index], item, *value[index + 1 :]]
        case dict() if value:
            if not is_root:  # decoding always drops unknown top-level fields
                first = next(iter(value.values()))
                yield dict.fromkeys(map(str, range(_compute_repeat_count(first))), first) | value
            for key in value:
                yield from (value | {key: item} for item in _inflate_value(value[key]))


def _compute_repeat_count(item: Any) -> int:
    return 1 + _INFLATED_BYTES // (len(msgspec.json.encode(item)) + 1)


def _list_requests(simulation: SimulatedGame) -> list[str]:
    transcript = simulation.transcript
    return [line for step in transcript.steps for line in step[::2]] + transcript.end_lines
