"""Plays rules in process from JSON reply lines, validated and recorded as in the referee."""

import json

import msgspec

from orchestrator.gameplay.driver import GameDriver
from orchestrator.gameplay.record import GameRecorder

COMMON_START_FIELDS = {"type", "protocol", "game", "role", "id", "seed", "params", "limits"}


def to_json_value(message):
    """Return `message` as a seat would decode it."""
    return json.loads(msgspec.json.encode(message))


class RecordedGame:
    """A game in progress. `illegal_replies` has a (seat, expected) pair per illegal reply."""

    def __init__(self, rules, deal):
        self.illegal_replies = []
        self.recorder = GameRecorder(deal, self._add_illegal_reply)
        self.driver = GameDriver(rules)
        self.starts = to_json_value(list(self.step.requests.values()))

    @property
    def step(self):
        return None if self.driver.is_finished else self.driver.step

    @property
    def outcome(self):
        return self.driver.outcome if self.driver.is_finished else None

    def submit_replies(self, *replies):
        """Answer the pending step with a dict, a line or None (a faulted seat) per request."""
        lines = [json.dumps(r).encode() if isinstance(r, dict) else r for r in replies]
        self.driver.submit_moves(self.recorder.record_step(self.step, lines))
        return self

    def _add_illegal_reply(self, step, seat, line, expected):
        self.illegal_replies.append((seat, expected))
