"""The rules of Wedding Gossip."""

import random
from collections.abc import Mapping

from msgspec import UNSET
from msgspec.structs import replace

from engines.api import Deal, Illegal, Outcome, Play, begin

from .messages import (
    CHAIR_COUNT,
    CHAIRS_PER_TABLE,
    GUEST_COUNT,
    MAX_TALK_DISTANCE,
    TABLE_COUNT,
    TURN,
    Action,
    Direction,
    End,
    Params,
    Start,
    Turn,
    Verb,
)

DEFAULT_ACTION = Action(move=())
OPPOSITE_DIRECTION: dict[Direction, Direction] = {"left": "right", "right": "left"}


def _list_neighbors(chair: int, step: int) -> tuple[int, ...]:
    first_chair = chair - chair % CHAIRS_PER_TABLE
    distances = range(1, MAX_TALK_DISTANCE + 1)
    return tuple(first_chair + (chair + step * d) % CHAIRS_PER_TABLE for d in distances)


# The chairs on one side of each chair, nearest first.
NEIGHBORS: dict[Direction, list[tuple[int, ...]]] = {
    "left": [_list_neighbors(chair, -1) for chair in range(CHAIR_COUNT)],
    "right": [_list_neighbors(chair, +1) for chair in range(CHAIR_COUNT)],
}


class GameState:
    """The seating, items and scores, and each guest's observations of the latest turn."""

    def __init__(
        self, chair_of: list[int], items: list[int], move_order_rng: random.Random
    ) -> None:
        self.chair_of = chair_of
        self.chairs: list[int | None] = [None] * CHAIR_COUNT
        for guest, chair in enumerate(chair_of):
            self.chairs[chair] = guest
        self.known = [{item} for item in items]
        self.scores = [0] * len(items)
        self.move_order_rng = move_order_rng
        self._clear_observations()

    def _clear_observations(self) -> None:
        guest_count = len(self.known)
        self.moved: list[tuple[int, int, int]] = []
        self.tables: list[list[tuple[int, Verb, Direction]]] = [[]] * guest_count
        self.heard: list[tuple[int, int] | None] = [None] * guest_count
        self.nods: list[tuple[int, ...]] = [()] * guest_count
        self.shakes: list[tuple[int, ...]] = [()] * guest_count

    def check_action(self, guest: int, action: Action) -> Action | None:
        if (action.talk is UNSET) + (action.listen is UNSET) + (action.move is UNSET) != 2:
            raise Illegal('exactly one of "talk", "listen" and "move"')
        if not action.talk:  # drop an unused "gossip" value, which could inflate the record
            return None if action.gossip is UNSET else replace(action, gossip=UNSET)
        if action.gossip not in self.known[guest]:
            raise Illegal(f'"gossip" to be an item that you know: {sorted(self.known[guest])}')
        return None

    def resolve_turn(self, actions: Mapping[int, Action]) -> None:
        """Play one turn. `actions` must be in id order, which the observations inherit."""
        self._clear_observations()
        table_actions: list[list[tuple[int, Verb, Direction]]] = [[] for _ in range(TABLE_COUNT)]
        # (item, talker) by the listening direction that hears it, then by the talker's chair.
        talks: dict[Direction, dict[int, tuple[int, int]]] = {"left": {}, "right": {}}
        listeners, movers = [], []
        for guest, action in actions.items():
            chair = self.chair_of[guest]
            table = table_actions[chair // CHAIRS_PER_TABLE]
            if action.listen:
                listeners.append((guest, action.listen))
                table.append((guest, "listen", action.listen))
            elif action.talk and action.gossip:
                talks[OPPOSITE_DIRECTION[action.talk]][chair] = (action.gossip, guest)
                table.append((guest, "talk", action.talk))
            else:
                if action.move:
                    movers.append((guest, action.move))
                continue
            self.tables[guest] = table
        for guest, direction in listeners:
            if audible := talks[direction]:
                self._resolve_listen(guest, NEIGHBORS[direction][self.chair_of[guest]], audible)
        self.move_order_rng.shuffle(movers)
        for guest, requested_chairs in movers:
            self._resolve_move(guest, requested_chairs)

    def _resolve_listen(
        self, guest: int, neighbors: tuple[int, ...], talks: dict[int, tuple[int, int]]
    ) -> None:
        known = self.known[guest]
        new_item = known_item = new_talker = known_talker = 0
        for chair in neighbors:  # nearest first, so that the nearest talker wins a tie
            if chair in talks:
                item, talker = talks[chair]
                if item in known:
                    if item > known_item:
                        known_item, known_talker = item, talker
                elif item > new_item:
                    new_item, new_talker = item, talker
        if new_item:
            known.add(new_item)
            self.heard[guest] = (new_item, new_talker)
            self.nods[new_talker] += (guest,)
            self.scores[new_talker] += new_item
        elif known_item:
            self.shakes[known_talker] += (guest,)

    def _resolve_move(self, guest: int, requested_chairs: tuple[tuple[int, int], ...]) -> None:
        for table, position in requested_chairs:
            chair = table * CHAIRS_PER_TABLE + position
            if self.chairs[chair] is None:
                self.chairs[self.chair_of[guest]] = None
                self.chairs[chair], self.chair_of[guest] = guest, chair
                self.moved.append((guest, table, position))
                return


def play(params: Params, deal: Deal) -> Play:
    items = deal.stream("items").sample(range(1, GUEST_COUNT + 1), GUEST_COUNT)
    chair_of = deal.stream("chairs").sample(range(CHAIR_COUNT), GUEST_COUNT)
    state = GameState(chair_of, items, deal.stream("order"))
    yield from begin([Start(item, list(state.chairs)) for item in items])

    group_scores = []
    for turn in range(params.turns):
        observations = zip(state.tables, state.heard, state.nods, state.shakes, strict=True)
        requests = {
            guest: Turn(state.moved, table, heard, nods, shakes, turn)
            for guest, (table, heard, nods, shakes) in enumerate(observations)
        }
        state.resolve_turn(
            (yield from TURN.ask(requests, default=DEFAULT_ACTION, check=state.check_action))
        )
        group_scores.append((sum(items) + sum(state.scores)) / GUEST_COUNT)

    observations = zip(state.tables, state.heard, state.nods, state.shakes, strict=True)
    return Outcome(
        scores=state.scores,
        ends=[End(state.moved, *fields) for fields in observations],
        metrics={"group_score": sum(map(sum, state.known)) / GUEST_COUNT},
        curves={"spread": dict.fromkeys(range(GUEST_COUNT), group_scores)},
    )
