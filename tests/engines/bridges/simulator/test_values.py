import enum
import math
import random
import uuid
from collections import Counter, deque, namedtuple
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import msgspec
import numpy as np
import pytest

from engines.api import Illegal
from engines.bridges.simulator import is_permutation
from engines.bridges.simulator.arguments import ArgumentEncoder
from engines.bridges.simulator.declaration import GlueError
from engines.bridges.simulator.names import import_return_type
from engines.bridges.simulator.replies import ReplyDecoder
from engines.bridges.simulator.seat_values import SeatValues

Position = namedtuple("Position", "x y")


class Suit(enum.Enum):
    RED = 1


@dataclass(frozen=True, slots=True)
class Card:
    suit: Suit
    rank: int


@dataclass(frozen=True)
class View:
    cards: list


class Board:
    def __init__(self, cells):
        self.cells = cells


class Connection:
    """Both ends of one seat's encoding, with JSON between them."""

    def __init__(self, returns=(), hidden=()):
        return_types = [import_return_type(f"{__name__}:{name}") for name in returns]
        self.encoder = ArgumentEncoder(hidden, lambda module: None)
        self.decoder = ReplyDecoder({each.name: each for each in return_types}, self.encoder)
        self.seat_values = SeatValues(return_types)

    def send_argument(self, value):
        self.seat_values.release_values(self.encoder.begin_call())
        self.line = msgspec.json.encode(self.encoder.encode(value))
        return self.seat_values.decode(msgspec.json.decode(self.line))

    def return_value(self, value):
        line = msgspec.json.encode(self.seat_values.encode(value))
        return self.decoder.decode(msgspec.json.decode(line))


COMMON_VALUES = [
    [None, True, 1 << 100, "é\n", 0.1, -math.inf, b"\xff"],
    {(1, 2): frozenset({3}), 4: uuid.UUID(int=5)},
    (Card(Suit.RED, 3), np.int64(3), np.bool_(True), np.array([[1.5, 2]], "float32")),
]


@pytest.mark.parametrize(
    "value",
    [*COMMON_VALUES, [Counter("aab"), deque([1], 3), Position(1, 2), Fraction(1, 3), range(3)]],
)
def test_encode_preserves_the_values_and_types_of_arguments(value):
    assert repr(Connection().send_argument(value)) == repr(value)


@pytest.mark.parametrize("value", COMMON_VALUES)
def test_decode_preserves_the_values_and_types_of_replies(value):
    assert repr(Connection(["Card", "Suit"]).return_value(value)) == repr(value)


def test_encode_sends_partial_functions_and_generator_state():
    function, generator = Connection().send_argument([partial(tuple, [1]), random.Random(1)])
    assert (function(), generator.random()) == ((1,), random.Random(1).random())


def test_encode_updates_an_argument_in_place_and_keeps_the_fields_of_the_player():
    connection, board = Connection(), Board([1])
    copy = connection.send_argument(board)
    copy.notes, cells = "mine", copy.cells
    board.cells.append(2)
    assert connection.send_argument(board) is copy
    assert (cells, copy.notes) == ([1, 2], "mine")


def test_encode_repeats_a_frozen_object_only_if_it_has_mutable_content():
    connection, card = Connection(), Card(Suit.RED, 3)
    view = View([card])
    connection.send_argument(view)
    view.cards.append(card)
    assert connection.send_argument(view).cards == [card, card]
    assert b"rank" not in connection.line


def test_encode_omits_an_unchanged_value_and_detects_a_nested_change():
    connection, inner = Connection(), {"key": 1}
    board = Board([(inner,)])
    inner["board"] = board
    copy = connection.send_argument(board)
    assert connection.send_argument(board) is copy
    assert connection.line == b'{"ref":0}'
    inner["key"] = True
    assert connection.send_argument(board).cells[0][0]["key"] is True


def test_encode_sends_only_the_appended_items_and_undoes_the_changes_of_the_player():
    connection, history = Connection(), ["first", inner := [1]]
    connection.send_argument(history).reverse()
    history.append("second")
    assert connection.send_argument(history) == history
    assert b"first" not in connection.line
    for change in (lambda: inner.append(2), history.reverse):
        change()
        history.append("third")
        assert connection.send_argument(history) == history
    inner.clear()
    assert connection.send_argument(history) == history


@pytest.mark.parametrize(
    "change",
    [
        lambda board: board.cells["row"].append(2),
        lambda board: board.cells["row"].__setitem__(0, True),
        lambda board: board.cells.update(column=board.cells.pop("row")),
        lambda board: setattr(board, "cells", None),
        lambda board: setattr(board, "__dict__", {"cells": 5}),
    ],
)
def test_encode_detects_a_change_to_a_value_that_was_long_constant(change):
    connection, boards = Connection(), [Board({"row": [1]})]
    for _ in range(3):
        connection.send_argument(boards)
    change(boards[0])
    assert repr(connection.send_argument(boards)[0].cells) == repr(boards[0].cells)


def test_encode_releases_old_values_but_not_those_in_use():
    connection, board = Connection(), Board([])
    copy = connection.send_argument(board)
    for _ in range(10):
        assert connection.send_argument([board, [[] for _ in range(1000)]])[0] is copy
    assert connection.encoder.get_sent_value(10) is None


def test_encode_omits_hidden_fields_inside_any_container():
    connection = Connection(hidden=[(Board, "cells")])
    assert vars(connection.send_argument(deque([{1: Board("secret")}]))[0][1]) == {}
    assert b"secret" not in connection.line


def test_encode_does_not_reveal_that_a_hidden_field_changed():
    connection, board = Connection(hidden=[(Board, "cells")]), Board(1)
    connection.send_argument(board)
    board.cells = 2
    connection.send_argument(board)
    assert connection.line == b'{"ref":0}'


@pytest.mark.parametrize(
    ("value", "hidden", "message"),
    [
        (Board(lambda: 1), [], "Board.cells: .*<lambda> cannot be imported"),
        (Board(1).__init__, [], "a method cannot be sent"),
        (Board(1), [(Board, "cell")], "`hidden` names"),
        (Position(1, 2), [(Position, "x")], "cannot omit fields"),
    ],
)
def test_encode_rejects_what_it_cannot_send(value, hidden, message):
    with pytest.raises(GlueError, match=message):
        Connection(hidden=hidden).send_argument(value)


def test_decode_returns_the_original_of_an_unmodified_argument():
    for returns in ([], ["Board"]):
        connection, board = Connection(returns), Board([1])
        assert connection.return_value(connection.send_argument(board)) is board


def test_decode_constructs_a_modified_argument_and_leaves_the_original():
    connection, board = Connection(["Board"]), Board([1])
    copy = connection.send_argument(board)
    copy.cells.append(2)
    assert (connection.return_value(copy).cells, board.cells) == ([1, 2], [1])


@pytest.mark.parametrize("tag", ["set", "frozenset"])
def test_decode_keeps_the_iteration_order_of_a_set_that_can_be_relayed(tag):
    letters = list("thequickbrownfx")
    value = Connection().decoder.decode({tag: letters})
    assert list(value) == letters
    assert Connection().send_argument(value) == set(letters)


@pytest.mark.parametrize(
    "encoded",
    [
        {"object": f"{__name__}:Board", "fields": {"cells": 1}},
        {"object": f"{__name__}:Card", "fields": {}},
        {"global": "builtins:print"},
        {"reduce": "int", "parts": [{"global": "builtins:int"}, {"tuple": []}, None, [], []]},
        {"enum": f"{__name__}:Suit", "name": "__class__"},
        {"numpy": "object", "value": [1]},
        {"ref": 0},
        {"set": [[]]},
        1 << 300,
    ],
)
def test_decode_rejects_anything_but_data_and_declared_constructors(encoded):
    with pytest.raises(Illegal):
        Connection(["Card", "Suit"]).decoder.decode(encoded)


def test_is_permutation_accepts_only_the_same_items():
    assert is_permutation([[1], [2]], [[2], [1]])
    assert not any(is_permutation([1, 2], new) for new in ([1], [1, 1], [1, 2, 2], None))
