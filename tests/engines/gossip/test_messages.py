"""Complete games of Wedding Gossip as lines of JSON: messages, illegal replies and invariants."""

import json
import random
from statistics import fmean

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.api import Deal
from engines.gossip import GAME
from engines.gossip.messages import Params
from orchestrator.gameplay.record import Playback
from tests.engines.recorded_game import COMMON_START_FIELDS, RecordedGame, to_json_value

EMPTY_NEWS = {"moved": [], "table": [], "heard": None, "nods": [], "shakes": []}
SIDES = ["left", "right"]


class GossipGame(RecordedGame):
    """A game past its `start` step. `requests` has the latest request of each guest."""

    def __init__(self, turns, key=b"deal"):
        super().__init__(GAME.play(Params(turns), Deal(key)), Deal(key))
        self.items = [start["gossip"] for start in self.starts]
        self.chairs = self.starts[0]["chairs"]
        self.play_turn({}, default=b"{}")

    def play_turn(self, replies, default=b'{"move":[]}'):
        self.submit_replies(*(replies.get(guest, default) for guest in range(90)))
        requests = self.outcome.ends if self.outcome else list(self.step.requests.values())
        self.requests = to_json_value(requests)

    def find_neighbors(self):
        """Return a guest, and the guest directly to its right."""
        pairs = (self.chairs[10 * table : 10 * table + 2] for table in range(10))
        return next(pair for pair in pairs if None not in pair)

    def find_free_chair(self):
        return list(divmod(self.chairs.index(None), 10))


def test_game_defaults_to_90_guests_and_120_turns():
    assert GAME.seats(Params()) == ["guest"] * 90
    assert Params().turns == 120


def test_start_adds_only_item_and_seating():
    game = GossipGame(1)
    assert all(start.keys() == COMMON_START_FIELDS | {"gossip", "chairs"} for start in game.starts)
    assert all(s["type"] == "start" and s["chairs"] == game.chairs for s in game.starts)
    assert sorted(game.items) == list(range(1, 91))
    assert len(game.chairs) == 100
    assert sorted(guest for guest in game.chairs if guest is not None) == list(range(90))


def test_start_depends_only_on_deal():
    assert GossipGame(1, b"a").starts == GossipGame(1, b"a").starts
    first, second = GossipGame(1, b"a"), GossipGame(1, b"b")
    assert first.items != second.items
    assert first.chairs != second.chairs


def test_turn_0_has_empty_news():
    line = msgspec.json.encode(GossipGame(1).step.requests[0])
    assert json.loads(line) == {"type": "turn", "turn": 0, **EMPTY_NEWS}


@pytest.mark.parametrize(
    ("turns", "header"), [(2, {"type": "turn", "turn": 1}), (1, {"type": "end"})]
)
def test_turn_and_end_report_previous_turn(turns, header):
    game = GossipGame(turns)
    talker, listener = game.find_neighbors()
    mover = min(set(range(90)) - {talker, listener})
    item, chair = game.items[talker], game.find_free_chair()
    game.play_turn(
        {
            talker: {"talk": "right", "gossip": item},
            listener: {"listen": "left"},
            mover: {"move": [chair]},
        }
    )
    common_fields = header | EMPTY_NEWS | {"moved": [[mover, *chair]]}
    table = sorted([[talker, "talk", "right"], [listener, "listen", "left"]])
    expected = [common_fields] * 90
    expected[talker] = common_fields | {"table": table, "nods": [listener]}
    expected[listener] = common_fields | {"table": table, "heard": [item, talker]}
    assert game.requests == expected


@pytest.mark.parametrize(
    "line",
    [
        "{}",
        '{"talk":"left"}',
        '{"gossip":ITEM}',
        '{"talk":"left","gossip":OTHER}',
        '{"talk":"left","gossip":0}',
        '{"talk":"left","gossip":91}',
        '{"talk":"left","gossip":ITEM.0}',
        '{"talk":"left","gossip":"ITEM"}',
        '{"talk":"left","gossip":true}',
        '{"talk":"left","gossip":[ITEM]}',
        '{"talk":"up","gossip":ITEM}',
        '{"listen":"Left"}',
        '{"listen":null}',
        '{"talk":"left","gossip":ITEM,"listen":"left"}',
        '{"listen":"left","move":[]}',
        '{"talk":"left","gossip":ITEM,"move":[FREE]}',
        '{"move":FREE}',
        '{"move":[FREE,[10,0]]}',
        '{"move":[FREE,[0,10]]}',
        '{"move":[FREE,[-1,0]]}',
        '{"move":[FREE,[1.0,0]]}',
        '{"move":[FREE,[true,0]]}',
        '{"move":[FREE,[1,2,3]]}',
        pytest.param('{"move":[' + ",".join(["FREE"] * 101) + "]}", id="101 chairs"),
        '{"listen":"left"',
    ],
)
def test_play_reports_illegal_reply_and_plays_default(line):
    game = GossipGame(1)
    guest = game.items.index(1)  # so that `true` would denote its item
    for placeholder, value in {"ITEM": 1, "OTHER": 2, "FREE": game.find_free_chair()}.items():
        line = line.replace(placeholder, str(value))
    game.play_turn({guest: line.encode()})
    assert len(game.illegal_replies) == 1
    assert game.requests == [{"type": "end", **EMPTY_NEWS}] * 90


def test_play_accepts_unknown_fields_and_100_chairs():
    game = GossipGame(1)
    all_chairs = [[table, position] for table in range(10) for position in range(10)]
    game.play_turn({0: {"listen": "left", "mood": [1.5]}, 1: {"move": all_chairs}})
    assert game.illegal_replies == []
    assert game.requests[0]["table"] == [[0, "listen", "left"]]
    assert game.requests[0]["moved"] == [[1, *game.find_free_chair()]]


def test_play_allows_retelling_from_next_turn():
    game = GossipGame(3)
    talker, listener = game.find_neighbors()
    talk_reply = {"talk": "right", "gossip": game.items[talker]}
    game.play_turn({talker: talk_reply, listener: talk_reply})
    assert len(game.illegal_replies) == 1
    game.play_turn({talker: talk_reply, listener: {"listen": "left"}})
    game.play_turn({listener: talk_reply})
    assert len(game.illegal_replies) == 1
    assert game.requests[listener]["table"] == [[listener, "talk", "right"]]


def test_play_uses_default_action_for_faulted_seats():
    game = GossipGame(2)
    game.play_turn({}, default=None)
    game.play_turn({}, default=None)
    assert game.illegal_replies == []
    assert game.requests == [{"type": "end", **EMPTY_NEWS}] * 90
    assert (game.outcome.scores, game.outcome.metrics) == ([0] * 90, {"group_score": 45.5})


def generate_random_reply(rng, known):
    chairs = [[rng.randrange(10), rng.randrange(10)] for _ in range(8)]
    talk_reply = {"talk": rng.choice(SIDES), "gossip": rng.choice(sorted(known))}
    return rng.choice([talk_reply, {"listen": rng.choice(SIDES)}] * 3 + [{"move": chairs}])


def compute_expected_news(replies, chair_of, known):
    """Compute each guest's observations pair by pair, as a reference implementation."""
    news = [{"table": [], "heard": None, "nods": [], "shakes": []} for _ in replies]
    for guest, reply in replies.items():
        if "move" in reply:
            continue
        audible = []
        for other, other_reply in replies.items():
            if "move" in other_reply or chair_of[other] // 10 != chair_of[guest] // 10:
                continue
            verb = "talk" if "talk" in other_reply else "listen"
            news[guest]["table"].append([other, verb, other_reply[verb]])
            if verb == "talk" and "listen" in reply and other_reply["talk"] != reply["listen"]:
                distance = (
                    (chair_of[guest] - chair_of[other])
                    * (1 if other_reply[verb] == "right" else -1)
                    % 10
                )
                if distance <= 3:
                    audible.append(
                        (
                            other_reply["gossip"] not in known[guest],
                            other_reply["gossip"],
                            -distance,
                            other,
                        )
                    )
        if audible:
            is_new, item, _, talker = max(audible)
            news[guest]["heard"] = [item, talker] if is_new else None
            news[talker]["nods" if is_new else "shakes"].append(guest)
    return news


@settings(max_examples=15, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**32), turns=st.integers(1, 15))
def test_play_matches_reference_news_and_scores(seed, turns):
    rng, game = random.Random(seed), GossipGame(turns, str(seed).encode())
    chair_of = [game.chairs.index(guest) for guest in range(90)]
    known, scores = [{item} for item in game.items], [0] * 90
    for turn in range(1, turns + 1):
        replies = {guest: generate_random_reply(rng, known[guest]) for guest in range(90)}
        game.play_turn(replies)
        header = {"type": "turn", "turn": turn} if turn < turns else {"type": "end"}
        moved = game.requests[0]["moved"]
        expected_news = compute_expected_news(replies, chair_of, known)
        assert game.requests == [header | {"moved": moved} | news for news in expected_news]
        for guest, news in enumerate(expected_news):
            if news["heard"]:
                item, talker = news["heard"]
                known[guest].add(item)
                scores[talker] += item
        assert len({guest for guest, _, _ in moved}) == len(moved)
        for guest, table, position in moved:
            free = [
                chair
                for chair in replies[guest]["move"]
                if 10 * chair[0] + chair[1] not in chair_of
            ]
            assert [table, position] == free[0]
            chair_of[guest] = 10 * table + position

    outcome = game.outcome
    group_score = outcome.metrics["group_score"]
    assert game.illegal_replies == []
    assert outcome.scores == scores
    assert group_score == pytest.approx(fmean(map(sum, known)))
    assert group_score == pytest.approx(45.5 + fmean(scores))
    spread = outcome.curves["spread"][0]
    assert (len(spread), spread[-1]) == (turns, pytest.approx(group_score))
    assert Playback(GAME, Params(turns), game.recorder.encode_record()).compute_outcome() == outcome
