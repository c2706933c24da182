"""What a room full of house guests does, turn by turn.

1. Even out the tables.
2. Pass each guest's item round its table. The guests of a table, a *clan*, now know the same items.
3. Scatter, so that each table has guests of different clans.
4. Pass each clan's items round the new table, best first. Nearly every item is new to its listener.
"""

from collections.abc import Callable, Generator, Iterable
from itertools import count

import seating

from engines.gossip.player import Action, Guest, Turn, listen, move, talk

# Ten clans of nine are ready sooner, but a table of nine then lacks one clan's items permanently.
# From this many turns on, nine clans of ten do better.
LONG_GAME_TURNS = 63
MIN_OPENING_ITEM = 50
LISTEN = listen("left")
TALKING, LISTENING = ("talk", "right"), ("listen", "left")


class ScriptStep:
    """A guest's action, and a predicate that the turn's report matches the script."""

    def __init__(self, action: Action, matches_report: Callable[[Turn], bool]) -> None:
        self.action, self.matches_report = action, matches_report


Script = Generator[ScriptStep, Turn, None]


def run_script(player: Guest) -> Script:
    """Yield a step for each turn, and receive the report of that turn."""
    own_item, long_game = player.known[0], player.params.turns >= LONG_GAME_TURNS
    opening = talk("right", own_item) if own_item >= MIN_OPENING_ITEM else LISTEN
    report = yield _create_move_step(
        player, seating.balance_tables(player.chairs, 10 if long_game else 9), otherwise=opening
    )

    item_of = {player.id: own_item}  # whose own item is which, as far as we know
    if report.heard:
        item_of[report.heard[1]] = report.heard[0]
    yield from _relay_items(player, range(5 if long_game else 3), item_of.get)

    clan_of = [chair // 10 for chair in player.chair_of]
    for attempt in range(10 if long_game else 2):
        if targets := seating.scatter_clans(player.chairs, clan_of, anywhere=attempt < 2):
            yield _create_move_step(player, targets, may_fail=True)
    if targets := seating.balance_tables(player.chairs, 9):
        yield _create_move_step(player, targets)

    untold_items = sorted(player.known)

    def pop_best_item(source: int) -> int | None:
        return (
            untold_items.pop() if untold_items and clan_of[source] == clan_of[player.id] else None
        )

    yield from _relay_items(player, count(), pop_best_item)


def _create_move_step(
    player: Guest, targets: seating.MoveTargets, otherwise: Action = LISTEN, may_fail: bool = False
) -> ScriptStep:
    def matches_report(report: Turn) -> bool:
        is_expected = all(table in targets.get(guest, ()) for guest, table, _ in report.moved)
        return is_expected and (may_fail or len(report.moved) == len(targets))

    if player.id not in targets:
        return ScriptStep(otherwise, matches_report)
    return ScriptStep(
        move((table, position) for table in targets[player.id] for position in range(10)),
        matches_report,
    )


def _expect_table(table: list[tuple[int, str, str]]) -> Callable[[Turn], bool]:
    return lambda report: report.table == table and not report.moved


def _relay_items(
    player: Guest, laps: Iterable[int], predict_item: Callable[[int], int | None]
) -> Script:
    """Send items round the table in laps, several at once.

    At a table of nine, every third guest talks to the next two, and the second of them passes the
    item on. So a lap takes four turns, carries three items and wastes nobody's turn. At a table of
    ten, every fifth guest talks to the next three. Each lap starts one guest further left.

    A guest does not hear an item that it knows, yet may have to pass it on. So `predict_item`
    gives the item with which a guest starts this lap, if it is one that we know.
    """
    ring = seating.list_guests(player.chairs, player.chair_of[player.id] // 10)
    size, ring_index = len(ring), ring.index(player.id)
    spacing, stride = (3, 2) if size == 9 else (5, 3)
    views = [
        sorted((g, *(TALKING if i % spacing == first else LISTENING)) for i, g in enumerate(ring))
        for first in range(spacing)
    ]
    for lap in laps:
        predicted_items = {
            source: predict_item(source) for source in ring[-lap % spacing :: spacing]
        }
        for passed in range(0, size - 1, stride):
            first = (passed - lap) % spacing
            action = LISTEN
            if ring_index % spacing == first:
                action = talk(
                    "right", predicted_items[ring[ring_index - passed]] or player.known[-1]
                )
            yield ScriptStep(action, _expect_table(views[first]))
