"""Runs a `Player` class that was written for the classroom Gossip simulator."""

import inspect
from typing import Any

from engines.sdk import Player

from ..messages import CHAIRS_PER_TABLE, TABLE_COUNT, Action, End, News, Params, Turn

_TEAM, _COLOR = 1, "#808080"  # constant, because no guest is told its group
_VALID_CHAIRS = {(t, p): (t, p) for t in range(TABLE_COUNT) for p in range(CHAIRS_PER_TABLE)}


class ClassroomGuest(Player[Params]):
    """Calls a player in the simulator's order. A turn's results arrive with the next request."""

    def __init__(self, cls: Any) -> None:
        seated = [(g, chair) for chair, g in enumerate(self.start.chairs) if g is not None]
        cells = [n for g, chair in sorted(seated) for n in (g, *divmod(chair, CHAIRS_PER_TABLE))]
        # Players may mutate the positions, so each turn needs a copy: `tolist` is the fastest.
        self.positions = memoryview(bytearray(cells)).cast("B", (len(seated), 3))
        self.has_talked = False
        table, position = self.positions[self.id, 1], self.positions[self.id, 2]
        arguments = [self.id, _TEAM, table, position, self.start.gossip, _COLOR, self.params.turns]
        try:
            inspect.signature(cls).bind(*arguments)
        except TypeError:  # the simulator's earlier constructor has no `turns`
            arguments.pop()
        self.guest = cls(*arguments)

    def turn(self, turn: Turn) -> Action:
        self._report_news(turn)
        self.guest.observe_before_turn(self.positions.tolist())
        action = self.guest.get_action()
        self.has_talked = False
        try:
            verb = action[0]
            if verb == "listen":
                return Action(listen=action[1])
            if verb == "talk":
                self.has_talked = True
                item = action[2]
                return Action(action[1], int(item) if item == int(item) else item)
            if verb == "move":
                chairs = dict.fromkeys(
                    [_VALID_CHAIRS.get((chair[0], chair[1])) for chair in action[1]]
                )
                return Action(move=tuple(filter(None, chairs)))
        except (TypeError, ValueError, LookupError, OverflowError):
            pass
        print(f"get_action() returned {action!r:.200}, which is not an action")
        return Action()

    def end(self, end: End) -> None:
        self._report_news(end)

    def _report_news(self, news: News) -> None:
        guest = self.guest
        if news.heard:
            guest.get_gossip(*news.heard)
        for mover, table, position in news.moved:
            self.positions[mover, 1], self.positions[mover, 2] = table, position
            if mover == self.id:
                guest.table_num, guest.seat_num = table, position
        if not news.table:  # the first turn, or the guest moved
            return
        if self.has_talked:
            guest.feedback(
                [
                    f"Nod Head {listener}" if listener in news.nods else f"Shake Head {listener}"
                    for listener in sorted(news.nods + news.shakes)
                ]
            )
        guest.observe_after_turn([[actor, [verb, side]] for actor, verb, side in news.table])
