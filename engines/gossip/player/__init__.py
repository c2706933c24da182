"""The Python SDK for Wedding Gossip."""

from collections.abc import Iterable

from engines.sdk import Player

from ..messages import CHAIRS_PER_TABLE, Action, Direction, End, News, Params, Start, Turn

__all__ = ["Action", "Direction", "End", "Guest", "Turn", "listen", "move", "talk"]


def talk(direction: Direction, item: int) -> Action:
    """Tell an item that you know to the three chairs on that side."""
    return Action(direction, item)


def listen(direction: Direction) -> Action:
    """Listen to the three chairs on that side."""
    return Action(listen=direction)


def move(chairs: Iterable[tuple[int, int]]) -> Action:
    """Take the first of these (table, position) chairs that is free when the move resolves."""
    return Action(move=tuple(chairs))


class Guest(Player[Params]):
    """One guest. The SDK keeps these attributes up to date; do not modify them."""

    known: list[int]  # your items, in the order learned
    chairs: list[int | None]  # the guest at 10 * table + position
    chair_of: list[int]  # each guest's index into `chairs`

    def turn(self, turn: Turn) -> Action:
        """Return `talk(...)`, `listen(...)` or `move(...)`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method turn(self, turn)")

    def free_chairs(self) -> list[tuple[int, int]]:
        """Return the ten empty chairs, as (table, position)."""
        free = [chair for chair, guest in enumerate(self.chairs) if guest is None]
        return [divmod(chair, CHAIRS_PER_TABLE) for chair in free]

    def _prepare(self, start: Start) -> None:
        self.known = [start.gossip]
        self.chairs = list(start.chairs)
        self.chair_of = [0] * (len(self.chairs) - self.chairs.count(None))
        for chair, guest in enumerate(self.chairs):
            if guest is not None:
                self.chair_of[guest] = chair

    def _track(self, request: News) -> None:
        if request.heard:
            self.known.append(request.heard[0])
        for guest, table, position in request.moved:
            chair = table * CHAIRS_PER_TABLE + position
            self.chairs[self.chair_of[guest]] = None
            self.chairs[chair], self.chair_of[guest] = guest, chair
