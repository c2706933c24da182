"""Among other groups: each turn, take the action with the highest expected individual score.

The guest learns how often each neighbor listens and which way it faces, who knows which items,
and how stale each item is. The constants were tuned on games in mixed company.
"""

from collections import defaultdict
from math import prod, sqrt

from engines.gossip.player import Action, Direction, Guest, Turn, listen, move, talk

SIDES: tuple[Direction, ...] = ("right", "left")
# The three chairs on each side of each chair, nearest first.
NEARBY_CHAIRS = {
    side: [[c - c % 10 + (c + gap) % 10 for gap in gaps] for c in range(100)]
    for side, gaps in (("right", (1, 2, 3)), ("left", (-1, -2, -3)))
}


class OpponentModel:
    """Moving averages of what the guests have been seen to do."""

    def __init__(self) -> None:
        self.listens = [0.5] * 90
        self.listening = 0.45  # the share of listeners at the tables where we have sat
        # The probability of talking right or listening left, on even and on odd turns.
        # Most players alternate, and start rightward.
        self.rightward = [0.88] * 90, [0.12] * 90

    def record_turn(self, report: Turn) -> None:
        listens, rightward = self.listens, self.rightward[(report.turn - 1) % 2]
        for guest, verb, side in report.table:
            listened = verb == "listen"
            self.listening += 0.007 * (listened - self.listening)
            listens[guest] += 0.17 * (listened - listens[guest])
            rightward[guest] += 0.35 * ((listened == (side == "left")) - rightward[guest])

    def estimate_attention(self, guest: int, side: Direction, turn: int) -> tuple[float, float]:
        """Return the probabilities that `guest`, on `side`, listens to us and talks to us."""
        listens, outward = self.listens[guest], self.rightward[turn % 2][guest]
        if side == "left":
            outward = 1 - outward
        return listens * outward, (1 - listens) * (1 - outward)


class SoloStrategy:
    def __init__(self, player: Guest, last_action: Action) -> None:
        self.player, self.action = player, last_action
        self.opponent_model = OpponentModel()
        self.knows: dict[int, set[int]] = defaultdict(set)  # what each guest surely knows
        self.novelty = dict.fromkeys(
            player.known, 1.0
        )  # the probability that an item is new to another
        self.told_items: set[int] = set()  # items told at this table since we sat down
        self.table, self.arrived = player.chair_of[player.id] // 10, 0

    def turn(self, turn: Turn) -> Action:
        self._update_beliefs(turn)
        self.action = self._choose_action(turn.turn)
        return self.action

    def _update_beliefs(self, report: Turn) -> None:
        player, novelty = self.player, self.novelty
        self.opponent_model.record_turn(report)
        if report.heard:
            item, talker = report.heard
            novelty[item] = 0.9 - len(player.known) / 170  # what reaches us late has reached others
            self.told_items.add(item)
            self.knows[talker].add(item)
            side = self.action.listen
            for guest in self._list_neighbors(
                player.chair_of[talker], "right" if side == "left" else "left"
            ):
                if (guest, "listen", side) in report.table:
                    self.knows[guest].add(item)
        for guest in report.nods + report.shakes:
            item = self.action.gossip
            self.told_items.add(item)
            self.knows[guest].add(item)
            novelty[item] += (
                0.16 * (1 - novelty[item]) if guest in report.nods else -0.55 * novelty[item]
            )
        if player.chair_of[player.id] // 10 != self.table:
            self.table, self.arrived = player.chair_of[player.id] // 10, report.turn
            self.told_items.clear()

    def _choose_action(self, turn: int) -> Action:
        player = self.player
        turns_left = player.params.turns - turn - 1
        item_values = [
            (i * f * (0.7 if i in self.told_items else 1), i) for i, f in self.novelty.items()
        ]
        item_values.sort(reverse=True)
        # An item is worth hearing while there is time to retell it, and most when we have few.
        listening_value = 140 * turns_left**0.2 / (6 + len(item_values))
        # Where listeners are scarce, be one: guests who reason alike would otherwise all talk.
        listening_value *= max(1, 0.45 / (self.opponent_model.listening + 0.01)) ** 2

        best, action = -1.0, self.action
        for side in SIDES:
            near = self._list_neighbors(player.chair_of[player.id], side)
            probabilities = [
                self.opponent_model.estimate_attention(guest, side, turn) for guest in near
            ]
            gain = listening_value * (1 - prod(1 - talks for _, talks in probabilities))
            if gain > best:
                best, action = gain, listen(side)
            listeners = [
                (p, self.knows[guest]) for guest, (p, _) in zip(near, probabilities, strict=True)
            ]
            audience = sum(p for p, _ in listeners)
            for value, item in item_values:
                if value * audience <= best:
                    break
                gain = value * sum(p for p, known in listeners if item not in known)
                if gain > best:
                    best, action = gain, talk(side, item)

        # Leave when this table offers too little for our best item. The threshold rises as we stay.
        stay = turn - self.arrived
        if turns_left > 3 and stay > 0 and best < 0.1 * item_values[0][0] * sqrt(10 + stay):
            return self._choose_move()
        return action

    def _choose_move(self) -> Action:
        """Go to another table, beside as many likely listeners as possible."""

        def estimate_audience(chair: tuple[int, int]) -> float:
            near = (
                g for side in SIDES for g in self._list_neighbors(10 * chair[0] + chair[1], side)
            )
            return sum(self.opponent_model.listens[guest] - 0.25 for guest in near)

        elsewhere = [chair for chair in self.player.free_chairs() if chair[0] != self.table]
        return move(sorted(elsewhere, key=estimate_audience, reverse=True))

    def _list_neighbors(self, chair: int, side: Direction) -> list[int]:
        chairs = self.player.chairs
        return [
            guest
            for position in NEARBY_CHAIRS[side][chair]
            if (guest := chairs[position]) is not None
        ]
