"""The Gossip SDK and the classroom adapter, driven by protocol lines."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from engines.gossip.player import Guest, listen, move, talk
from engines.sdk import open_seat

EMPTY_NEWS = {"moved": [], "table": [], "heard": None, "nods": [], "shakes": []}
CHAIRS = [*range(89, -1, -1), *[None] * 10]  # guest 66 is position table 2, position 3
START = {"type": "start", "game": "gossip", "role": "guest", "id": 66, "params": {"turns": 30}}


@pytest.fixture
def start_seat(monkeypatch):
    """Return a function that starts a class as guest 66 with item 57 and returns `send_request`."""

    def start_class(cls, adapter=""):
        monkeypatch.setitem(sys.modules, "entry", SimpleNamespace(Player=cls))
        start = json.dumps(START | {"gossip": 57, "chairs": CHAIRS}).encode()
        reply, handle_request = open_seat(start, "gossip", "guest", "entry:Player", adapter)
        assert reply == b"{}\n"

        def send_request(type="turn", **news):
            return handle_request(
                json.dumps({"type": type, "turn": 0} | EMPTY_NEWS | news).encode()
            )

        return send_request

    return start_class


@pytest.mark.parametrize(
    ("action", "line"),
    [
        (talk("left", 57), b'{"talk":"left","gossip":57}\n'),
        (talk("left", np.int64(57)), b'{"talk":"left","gossip":57}\n'),
        (listen("right"), b'{"listen":"right"}\n'),
        (move([(4, 7), (2, 0)]), b'{"move":[[4,7],[2,0]]}\n'),
        (move(np.array([[4, 7]])), b'{"move":[[4,7]]}\n'),
        (move([]), b'{"move":[]}\n'),
    ],
)
def test_guest_encodes_action_as_one_line(start_seat, action, line):
    class Player(Guest):
        def turn(self, turn):
            return action

    assert start_seat(Player)() == line


def test_guest_tracks_state_from_init_to_end(start_seat):
    snapshots = []

    class Player(Guest):
        def __init__(self):
            assert (self.id, self.params.turns) == (66, 30)
            self.turn(None)

        def turn(self, turn):
            assert [self.chairs[chair] for chair in self.chair_of] == list(range(90))
            snapshots.append((list(self.known), self.chair_of[self.id], self.free_chairs()))
            return listen("left")

        end = turn

    send_request = start_seat(Player)
    send_request(heard=[80, 67], moved=[[89, 9, 0]])
    send_request(moved=[[0, 9, 1], [66, 8, 9]])  # into the chair that guest 0 has just left
    assert send_request("end", heard=[4, 1]) == b""
    last_table = [(9, position) for position in range(10)]
    assert snapshots == [
        ([57], 23, last_table),
        ([57, 80], 23, [(0, 0), *last_table[1:]]),
        ([57, 80], 89, [(0, 0), (2, 3), *last_table[2:]]),
        ([57, 80, 4], 89, [(0, 0), (2, 3), *last_table[2:]]),
    ]


def test_guest_without_turn_method_raises(start_seat):
    class Incomplete(Guest):
        pass

    with pytest.raises(NotImplementedError, match="Incomplete needs a method turn"):
        start_seat(Incomplete)()


def start_classroom_seat(start_seat, *actions):
    """Start a classroom player that plays `actions` and records every call."""
    calls, script = [], iter(actions)

    class Player:
        def __init__(self, id, team_num, table_num, seat_num, unique_gossip, color, turns):
            self.table_num, self.seat_num = table_num, seat_num
            calls.append(("init", id, unique_gossip, turns))

        def observe_before_turn(self, positions):
            assert [row[0] for row in positions] == list(range(90))
            assert positions[66] == [66, self.table_num, self.seat_num]
            calls.append(("before", positions[66]))

        def get_action(self):
            return next(script)

        def get_gossip(self, item, talker):
            calls.append(("gossip", item, talker))

        def feedback(self, strings):
            calls.append(("feedback", strings))

        def observe_after_turn(self, actions):
            calls.append(("after", actions))

    return start_seat(Player, "classroom:ClassroomGuest"), calls


def test_classroom_guest_calls_player_in_simulator_order(start_seat):
    talk_action = ("talk", "left", 57)
    send_request, calls = start_classroom_seat(
        start_seat, ("listen", "left"), talk_action, ("move", [[9, 4]]), talk_action
    )
    send_request()
    send_request(table=[[66, "listen", "left"], [67, "talk", "right"]], heard=[80, 67])
    send_request(table=[[66, "talk", "left"]], nods=[67, 69], shakes=[68])
    send_request(moved=[[66, 9, 4]])
    send_request("end", table=[[66, "talk", "left"]])
    assert calls == [
        ("init", 66, 57, 30),
        ("before", [66, 2, 3]),
        ("gossip", 80, 67),
        ("after", [[66, ["listen", "left"]], [67, ["talk", "right"]]]),
        ("before", [66, 2, 3]),
        ("feedback", ["Nod Head 67", "Shake Head 68", "Nod Head 69"]),
        ("after", [[66, ["talk", "left"]]]),
        ("before", [66, 2, 3]),
        ("before", [66, 9, 4]),
        ("feedback", []),
        ("after", [[66, ["talk", "left"]]]),
    ]


@pytest.mark.parametrize(
    ("action", "reply"),
    [
        (["listen", "right"], {"listen": "right"}),
        (("talk", "left", 57.0), {"talk": "left", "gossip": 57}),
        (("talk", "left", np.int64(57)), {"talk": "left", "gossip": 57}),
        (("move", [[10, 0], (4, 7), [0, -1], np.array([2, 0])]), {"move": [[4, 7], [2, 0]]}),
        (("move", []), {"move": []}),
        (None, {}),
        (("talk", "left"), {}),
        (("dance", "left"), {}),
    ],
)
def test_classroom_guest_accepts_only_simulator_actions(start_seat, action, reply):
    send_request, _ = start_classroom_seat(start_seat, action)
    assert json.loads(send_request()) == reply
