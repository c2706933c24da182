from collections import Counter

from engines import catalog
from engines.api import Deal
from orchestrator.model.seating import assign_seats


def test_assign_seats_shuffles_and_balances_gossip_seats():
    game = catalog.load("gossip")
    first, second = (assign_seats(game, game.params(), Deal(key), 4) for key in (b"1", b"2"))
    assert sorted(Counter(first).values()) == [22, 22, 23, 23]
    assert first != second


def test_assign_seats_fills_skittles_seats_round_robin():
    game = catalog.load("skittles")
    assert assign_seats(game, game.params(), Deal(b"1"), 2) == [0, 1, 0, 1, 0]
