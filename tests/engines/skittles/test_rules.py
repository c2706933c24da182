"""The rules of Skittles, in small games played as JSON lines."""

import msgspec
import pytest

from engines.api import Deal
from engines.skittles import GAME
from engines.skittles.messages import Params
from engines.skittles.rules import GameState, play_from_state
from tests.engines.recorded_game import COMMON_START_FIELDS, RecordedGame, to_json_value

TASTES = [[0.5, -0.25, 1.0], [-1.0, 0.75, 0.25], [0.125, 0.5, -0.5]]
OUT = None


class ReversingRandom:
    def sample(self, seats, count):
        return seats[::-1]


class SkittlesGame(RecordedGame):
    """A game with fixed hands, at its first `eat`. Seats accept offers in descending order."""

    def __init__(self, *hands):
        self.state = GameState(list(hands), TASTES)
        super().__init__(play_from_state(self.state, ReversingRandom()), Deal(b""))
        self.submit_replies(*[{}] * len(hands))

    @property
    def requests(self):
        return {seat: to_json_value(request) for seat, request in self.step.requests.items()}

    def accept_offers(self, *makers):
        for maker in makers:
            self.submit_replies({"accept": maker})
        return self


def create_mouthful(color, count=1):
    return {"color": color, "count": count}


def create_offer(give, want):
    return {"give": give, "want": want}


def play_until_accept(*offers):
    """Return a game in which the hands (4, 2, 0), (0, 3, 3) and (2, 2, 2) made `offers`."""
    return (
        SkittlesGame((5, 2, 0), (0, 4, 3), (2, 2, 3))
        .submit_replies(create_mouthful(0), create_mouthful(1), create_mouthful(2))
        .submit_replies(*offers)
    )


def test_play_sends_expected_messages():
    game = SkittlesGame((3, 1, 0), (0, 2, 2))
    offer = {"by": 0, "give": [0, 1, 0], "want": [0, 0, 1]}
    past = offer | {"taken_by": 1, "withdrawn": False}
    assert game.requests == {
        0: {"type": "eat", "round": 0, "hand": [3, 1, 0], "enjoyment": 0.0, "offers": []},
        1: {"type": "eat", "round": 0, "hand": [0, 2, 2], "enjoyment": 0.0, "offers": []},
    }
    assert game.submit_replies(create_mouthful(0, 3), create_mouthful(2)).requests == {
        0: {"type": "offer", "hand": [0, 1, 0], "gained": 4.5, "enjoyment": 4.5},
        1: {"type": "offer", "hand": [0, 2, 1], "gained": 0.25, "enjoyment": 0.25},
    }
    assert game.submit_replies(create_offer([0, 1, 0], [0, 0, 1]), {}).requests == {
        1: {"type": "accept", "hand": [0, 2, 1], "taken_by": None, "offers": [offer]}
    }
    assert game.accept_offers(0).requests == {
        0: {"type": "accept", "hand": [0, 0, 1], "taken_by": 1, "offers": []}
    }
    assert game.accept_offers(None).requests == {
        0: {"type": "eat", "round": 1, "hand": [0, 0, 1], "enjoyment": 4.5, "offers": [past]},
        1: {"type": "eat", "round": 1, "hand": [0, 3, 0], "enjoyment": 0.25, "offers": [past]},
    }
    assert to_json_value(
        game.submit_replies(create_mouthful(2), create_mouthful(1, 3)).outcome.ends
    ) == [
        {"type": "end", "enjoyment": 5.5, "score": 12.5, "offers": []},
        {"type": "end", "enjoyment": 7.0, "score": 12.5, "offers": []},
    ]
    assert game.illegal_replies == []


def test_start_adds_only_hand():
    start = next(play_from_state(GameState([(1, 2), (3, 0)], TASTES), ReversingRandom())).requests[
        1
    ]
    common_fields = COMMON_START_FIELDS - {"type"}
    added = {key: value for key, value in to_json_value(start).items() if key not in common_fields}
    assert added == {"type": "start", "hand": [3, 0]}


@pytest.mark.parametrize(
    ("color", "count", "gained"), [(0, 1, 0.5), (0, 2, 2.0), (0, 4, 8.0), (1, 4, -4.0)]
)
def test_mouthful_gains_taste_times_count_squared(color, count, gained):
    assert (
        SkittlesGame((4, 4, 0), (1, 1, 1))
        .submit_replies(create_mouthful(color, count), create_mouthful(0))
        .requests[0]["gained"]
        == gained
    )


def test_score_is_enjoyment_plus_mean_of_others():
    game = SkittlesGame((4, 0, 0), (2, 0, 0), (0, 2, 0)).submit_replies(
        create_mouthful(0, 4), create_mouthful(0, 2), create_mouthful(1, 2)
    )
    assert game.outcome.seat_metrics == {"enjoyment": [8, -4, 2]}
    assert game.outcome.scores == [8 + -1, -4 + 5, 2 + 2]
    assert [end.score for end in game.outcome.ends] == game.outcome.scores


def test_accept_exchanges_skittles_and_closes_offer():
    game = play_until_accept(create_offer([3, 0, 0], [0, 1, 2]), {}, {}).accept_offers(0)
    assert game.state.hands == [(1, 3, 2), (0, 3, 3), (5, 1, 0)]
    assert game.requests[1]["offers"] == []
    assert game.accept_offers(0).state.hands[1] == (0, 3, 3)
    assert [seat for seat, _ in game.illegal_replies] == [1]


def test_accept_lists_all_other_open_offers_in_seat_order():
    offers = (
        create_offer([4, 0, 0], [0, 0, 4]),
        create_offer([0, 1, 0], [1, 0, 0]),
        create_offer([1, 0, 0], [0, 1, 0]),
    )
    game = play_until_accept(*offers)
    assert game.requests[2]["offers"] == [offers[0] | {"by": 0}, offers[1] | {"by": 1}]
    assert game.accept_offers(None).requests[1]["offers"] == [
        offers[0] | {"by": 0},
        offers[2] | {"by": 2},
    ]


@pytest.mark.parametrize("empty_offer", [{}, create_offer([0, 0, 0], [0, 0, 0])])
def test_empty_offer_is_legal_and_not_listed(empty_offer):
    game = play_until_accept(empty_offer, empty_offer, empty_offer)
    for seat in 2, 1, 0:
        assert (game.requests[seat]["type"], game.requests[seat]["offers"]) == ("accept", [])
        game.submit_replies({})
    assert (game.requests[0]["offers"], game.illegal_replies) == ([], [])


def test_offer_may_give_and_want_same_color():
    game = play_until_accept(create_offer([2, 1, 0], [1, 0, 2]), {}, {}).accept_offers(0)
    assert game.state.hands == [(3, 1, 2), (0, 3, 3), (3, 3, 0)]


def test_accept_rejects_payment_from_received_skittles():
    game = play_until_accept(create_offer([2, 0, 0], [1, 0, 1]), {}, {}).accept_offers(None, 0)
    assert game.illegal_replies == [(1, 'an offer whose "want" you hold')]
    assert game.state.hands[1] == (0, 3, 3)


def test_accept_may_pay_with_skittles_from_earlier_trade():
    game = play_until_accept(
        create_offer([0, 2, 0], [0, 0, 2]), create_offer([0, 1, 0], [0, 0, 1]), {}
    ).accept_offers(0, None, 1)
    assert game.state.hands == [(4, 1, 1), (0, 2, 4), (2, 4, 0)]


def test_offer_stays_open_while_maker_can_pay():
    game = play_until_accept(
        create_offer([1, 0, 0], [0, 0, 1]), {}, create_offer([0, 0, 1], [0, 1, 0])
    ).accept_offers(0, 2, None)
    assert game.state.hands == [(3, 2, 1), (0, 2, 4), (3, 3, 0)]


def test_offer_is_withdrawn_when_maker_cannot_pay():
    offers = (
        create_offer([1, 0, 0], [0, 0, 1]),
        create_offer([0, 3, 0], [3, 0, 0]),
        create_offer([0, 0, 2], [0, 2, 0]),
    )
    game = play_until_accept(*offers).accept_offers(0)
    assert game.requests[1]["offers"] == []
    game.accept_offers(2, None)
    assert [seat for seat, _ in game.illegal_replies] == [1]
    for request in game.requests.values():
        assert request["offers"] == [
            offers[0] | {"by": 0, "taken_by": 2, "withdrawn": False},
            offers[1] | {"by": 1, "taken_by": None, "withdrawn": False},
            offers[2] | {"by": 2, "taken_by": None, "withdrawn": True},
        ]


def test_offer_expires_after_one_round():
    game = play_until_accept(create_offer([1, 0, 0], [0, 1, 0]), {}, {}).accept_offers(
        None, None, None
    )
    game.submit_replies(create_mouthful(0), create_mouthful(1), create_mouthful(2)).submit_replies(
        {}, {}, {}
    )
    assert game.requests[2]["offers"] == []
    assert game.accept_offers(None, None, None).requests[2]["offers"] == []


def test_play_skips_empty_hand_until_end():
    game = SkittlesGame((1, 0, 0), (0, 3, 0)).submit_replies(create_mouthful(0), create_mouthful(1))
    offer = create_offer([0, 2, 0], [2, 0, 0])
    for reply in offer, {}, create_mouthful(1), {}, {}, create_mouthful(1):
        assert list(game.requests) == [1]
        game.submit_replies(reply)
    early, late = to_json_value(game.outcome.ends)
    assert early["offers"] == [offer | {"by": 1, "taken_by": None, "withdrawn": False}]
    assert late["offers"] == []


def test_play_ignores_unknown_fields():
    game = SkittlesGame((1, 1, 2), (1, 1, 1)).submit_replies(
        create_mouthful(2, 2) | {"note": [1]}, create_mouthful(1)
    )
    assert (game.state.hands[0], game.illegal_replies) == ((1, 1, 0), [])


MALFORMED_LINES = [b"", b"{", b"[]", b"null", b'{"\xff', b"{} {}"]


@pytest.mark.parametrize(
    "reply",
    [
        *MALFORMED_LINES,
        *(create_mouthful(color) for color in (-1, 0, 3, 10**30, 2.0, "2", True, None)),
        *(create_mouthful(2, count) for count in (0, -1, 4, 10**30, 2.0, "2", True, None)),
        {},
        {"color": 2},
        {"color": [1, 2], "count": 2},
        OUT,
    ],
)
def test_default_mouthful_is_one_of_lowest_color(reply):
    game = SkittlesGame((0, 2, 3), (1, 1, 1)).submit_replies(reply, create_mouthful(0))
    assert (game.requests[0]["hand"], game.requests[0]["gained"]) == ([0, 1, 3], -0.25)
    assert len(game.illegal_replies) == (reply is not OUT)


@pytest.mark.parametrize(
    "reply",
    [
        *MALFORMED_LINES,
        create_offer([5, 0, 0], [0, 5, 0]),  # held before the mouthful, but not now
        create_offer([1, 0, 0], [0, 2, 0]),
        create_offer([0, 0, 0], [0, 1, 0]),
        create_offer([1, 0, 0], [0, 0, 0]),
        create_offer([2, -1, 0], [0, 0, 1]),
        create_offer([1, 0, 0], [0, -1, 2]),
        create_offer([1, 0], [0, 1]),
        create_offer([1, 0, 0], [0, 0, 0, 1]),
        *(create_offer([count, 0, 0], [0, 1, 0]) for count in (1.0, "1", True, None)),
        {"give": [1, 0, 0]},
        {"want": [1, 0, 0]},
        OUT,
    ],
)
def test_default_offer_is_empty(reply):
    game = play_until_accept(reply, {}, {})
    assert game.requests[2]["offers"] == []
    assert game.accept_offers(None, None, None).requests[2]["offers"] == []
    assert len(game.illegal_replies) == (reply is not OUT)


@pytest.mark.parametrize(
    "reply",
    [*MALFORMED_LINES, *({"accept": by} for by in (2, 1, 3, -3, 0.0, "0", False, [0])), OUT],
)
def test_default_choice_accepts_nothing(reply):
    game = play_until_accept(
        create_offer([1, 0, 0], [0, 1, 0]), {}, create_offer([1, 0, 0], [0, 0, 1])
    ).submit_replies(reply)
    assert game.state.hands == [(4, 2, 0), (0, 3, 3), (2, 2, 2)]
    assert [offer["by"] for offer in game.requests[1]["offers"]] == [0, 2]
    assert len(game.illegal_replies) == (reply is not OUT)


def test_params_have_documented_defaults():
    assert to_json_value(Params()) == {"players": 5, "packet": 100, "colors": 5, "taste_mean": 0.5}


@pytest.mark.parametrize(
    "params", [{"players": 1}, {"packet": 0}, {"colors": 0}, {"taste_mean": float("nan")}]
)
def test_params_reject_invalid_values(params):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(params, Params)


@pytest.mark.parametrize(("players", "groups", "size"), [(5, 4, 3), (3, 9, 3), (5, 2, 2)])
def test_groups_per_game_omits_one_group_if_two_remain(players, groups, size):
    assert GAME.groups_per_game(Params(players=players), groups) == [size]
