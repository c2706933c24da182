"""Reply generators that replace players. Each returns a line, or None for a terminated seat."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec

from engines.api import Illegal, Reply, Step
from engines.bridges.libraries.messages import OpenSpielAct, PettingZooAct
from engines.judge import parse_reply
from orchestrator.authoring.transcript import get_game_fields
from orchestrator.authoring.value_generator import ValueGenerator, generate_json

ReplyGenerator = Callable[[Step, int], bytes | None]
FieldSet = tuple[str, ...]  # the optional fields that a reply sets

_MAX_FIELD_SETS, _MAX_ATTEMPTS = 8, 80  # per request, and per field set
_MAX_FAILURES = 1000  # after this many, a field set that was never legal gets one attempt
_get_type_info = cache(msgspec.inspect.type_info)


def generate_no_reply(step: Step, seat: int) -> None:
    return None


def generate_malformed_reply(step: Step, seat: int) -> bytes:
    return b"{"


class ReplyFuzzer:
    """Generates replies from the message types, and tracks which field sets have been legal."""

    def __init__(self, params: Any) -> None:
        self._rng = random.Random(0)
        self._params = msgspec.to_builtins(params)
        self._observed_by_seat: dict[int, dict[str, Any]] = {}
        self._failure_counts: Counter[tuple[type[Reply], FieldSet]] = Counter()
        self._legal_field_sets: defaultdict[type[Reply], list[FieldSet]] = defaultdict(list)
        self._repeated_replies: dict[type[Reply], bytes] = {}
        self._terminated_seats: set[int] = set()

    def has_legal_reply(self, reply_type: type[Reply]) -> bool:
        """Return whether a legal reply of `reply_type` has been generated."""
        return bool(self._legal_field_sets[reply_type])

    def generate_random_reply(self, step: Step, seat: int) -> bytes:
        """Return random bytes, untyped JSON, or a well-typed reply with one byte changed."""
        rng = self._rng
        line = bytearray(self.generate_typed_reply(step, seat))
        line[rng.randrange(len(line))] = rng.randrange(256)
        untyped_line = msgspec.json.encode(generate_json(rng, step.reply.__struct_encode_fields__))
        return rng.choice(
            (rng.randbytes(rng.randrange(20)), bytes(line), untyped_line, untyped_line)
        )

    def generate_typed_reply(self, step: Step, seat: int) -> bytes:
        """Return a reply that follows the type, legal or not, often with extreme numbers."""
        self._observe_request(step, seat)
        return self._generate_line(
            step,
            seat,
            self._choose_field_set(step.reply),
            use_extreme_values=self._rng.random() < 0.5,
        )

    def generate_legal_reply(self, step: Step, seat: int) -> bytes:
        """Return a reply that `step.check` accepts, or the last attempt if it accepts none.

        Each field set gets many attempts. Otherwise the move that is most often legal, usually a
        pass, would dominate.
        """
        self._observe_request(step, seat)
        line, legal_field_sets = b"{}", self._legal_field_sets[step.reply]
        if isinstance(request := step.requests[seat], OpenSpielAct | PettingZooAct):
            legal_field_sets[:] = [()]
            return b'{"action":%d}' % self._rng.choice(request.legal_actions)
        for round_index in range(_MAX_FIELD_SETS):
            field_set = (
                self._rng.choice(legal_field_sets)
                if legal_field_sets and round_index > 1
                else self._choose_field_set(step.reply)
            )
            is_exhausted = (
                field_set not in legal_field_sets
                and self._failure_counts[step.reply, field_set] > _MAX_FAILURES
            )
            for _ in range(1 if is_exhausted else _MAX_ATTEMPTS):
                line = self._generate_line(step, seat, field_set, use_extreme_values=False)
                if is_legal_reply(step, seat, line):
                    if field_set not in legal_field_sets:
                        legal_field_sets.append(field_set)
                    return line
                self._failure_counts[step.reply, field_set] += 1
        return line

    def generate_repeated_reply(self, step: Step, seat: int) -> bytes:
        """Return the previous reply while it remains legal, like a player that always passes."""
        self._observe_request(step, seat)
        if not is_legal_reply(step, seat, self._repeated_replies.get(step.reply, b"")):
            self._repeated_replies[step.reply] = self.generate_legal_reply(step, seat)
        return self._repeated_replies[step.reply]

    def generate_mixed_reply(self, step: Step, seat: int) -> bytes | None:
        """Return a legal, typed or random reply, or terminate the seat with probability 0.01."""
        self._observe_request(step, seat)
        if seat in self._terminated_seats or self._rng.random() < 0.01:
            self._terminated_seats.add(seat)
            return None
        generators = (
            self.generate_legal_reply,
            self.generate_typed_reply,
            self.generate_random_reply,
        )
        return self._rng.choices(generators, weights=(7, 2, 1))[0](step, seat)

    def _observe_request(self, step: Step, seat: int) -> None:
        if step.reply is Reply:  # a new game starts
            self._observed_by_seat[seat] = dict(self._params)
            self._terminated_seats.discard(seat)
            self._repeated_replies.clear()
        self._observed_by_seat[seat].update(get_game_fields(step.requests[seat]))

    def _choose_field_set(self, reply_type: type[Reply]) -> FieldSet:
        type_info: Any = _get_type_info(reply_type)
        optional = [field.encode_name for field in type_info.fields if not field.required]
        probability = self._rng.choice((self._rng.random(), self._rng.random(), 1))
        return tuple(name for name in optional if self._rng.random() < probability)

    def _generate_line(
        self, step: Step, seat: int, field_set: FieldSet, use_extreme_values: bool
    ) -> bytes:
        generator = ValueGenerator(self._rng, self._observed_by_seat[seat], use_extreme_values)
        return msgspec.json.encode(generator.generate_record(_get_type_info(step.reply), field_set))


def is_legal_reply(step: Step, seat: int, line: bytes) -> bool:
    try:
        reply = parse_reply(step.reply, line)
        if step.check:
            step.check(seat, reply)
    except Illegal:
        return False
    return True
