"""The state tracking of the Skittles SDK."""

import msgspec
import pytest

from engines.sdk import create_player, open_seat
from engines.skittles.player import (
    Accept,
    Choice,
    Eat,
    End,
    Friend,
    Mouthful,
    Offer,
    OpenOffer,
    Params,
    Start,
    Trade,
)

START = Start((3, 2, 0), game="skittles", role="friend", id=1, params={"packet": 5, "colors": 3})


class Scripted(Friend):
    """Answers every request with `reply`. `Scripted.latest` is the most recent instance."""

    def __init__(self):
        Scripted.latest = self
        self.reply = None

    def eat(self, request):
        return self.reply

    offer = accept = eat


def start_seat(entry=f"{__name__}:Scripted"):
    reply, handle_request = open_seat(msgspec.json.encode(START), "skittles", "friend", entry)
    assert reply == b"{}\n"
    return lambda request: handle_request(msgspec.json.encode(request))


def test_friend_starts_with_hand_and_no_tastes():
    friend = create_player(Friend, START)
    assert (friend.id, friend.hand, friend.tastes) == (1, (3, 2, 0), {})
    assert friend.params == Params(packet=5, colors=3)


def test_friend_infers_tastes_from_mouthfuls_only():
    send_request, friend = start_seat(), Scripted.latest
    send_request(Eat(0, (3, 2, 0), 0.0, []))
    send_request(Offer((1, 2, 0), -2.0, -2.0))
    assert (friend.hand, friend.tastes) == ((1, 2, 0), {0: -0.5})
    send_request(Accept((1, 1, 1), 0, []))
    assert friend.hand == (1, 1, 1)
    send_request(Eat(1, (0, 1, 2), -2.0, []))
    assert (friend.hand, friend.tastes) == ((0, 1, 2), {0: -0.5})
    send_request(Offer((0, 1, 1), 0.25, -1.75))
    assert friend.tastes == {0: -0.5, 2: 0.25}


def test_friend_infers_taste_from_default_mouthful():
    send_request, friend = start_seat(), Scripted.latest
    friend.reply = Mouthful(1, 9)
    send_request(Eat(0, (3, 2, 0), 0.0, []))
    send_request(Offer((2, 2, 0), 0.75, 0.75))
    assert friend.tastes == {0: 0.75}


def test_friend_tracks_last_mouthful_at_end():
    send_request, friend = start_seat(), Scripted.latest
    send_request(Eat(0, (3, 2, 0), 0.0, []))
    send_request(Offer((0, 2, 0), 4.5, 4.5))
    send_request(Eat(1, (0, 2, 0), 4.5, []))
    assert send_request(End(3.5, 9.0, [])) == b""
    assert (friend.hand, friend.tastes) == ((0, 0, 0), {0: 0.5, 1: -0.25})


@pytest.mark.parametrize(
    ("message", "reply", "line"),
    [
        (Eat(0, (3, 2, 0), 0.0, []), Mouthful(0, 2), b'{"color":0,"count":2}\n'),
        (Offer((2, 2, 0), 1, 1), Trade([1, 0, 0], range(3)), b'{"give":[1,0,0],"want":[0,1,2]}\n'),
        (Offer((2, 2, 0), 1, 1), Trade(), b"{}\n"),
        (Accept((2, 2, 0), None, []), Choice(0), b'{"accept":0}\n'),
        (Accept((2, 2, 0), None, []), Choice(None), b"{}\n"),
    ],
)
def test_friend_encodes_replies(message, reply, line):
    send_request = start_seat()
    Scripted.latest.reply = reply
    assert send_request(message) == line


def test_open_seat_names_missing_method():
    with pytest.raises(TypeError, match=r"Player needs a method eat\(self, request\)"):
        start_seat("engines.sdk:Player")


def test_friend_requires_only_eat():
    send_request = start_seat("engines.skittles.player:Friend")
    with pytest.raises(NotImplementedError, match="needs a method eat"):
        send_request(Eat(0, (3, 2, 0), 0.0, []))
    assert send_request(Offer((2, 2, 0), 1.0, 1.0)) == b"{}\n"
    assert send_request(Accept((2, 2, 0), None, [OpenOffer(0, (0, 0, 1), (1, 0, 0))])) == b"{}\n"


@pytest.mark.parametrize(
    ("want", "expected"), [((3, 2, 0), True), ((4, 1, 0), False), ((2, 2, 1), False)]
)
def test_can_pay_compares_want_with_hand(want, expected):
    assert create_player(Friend, START).can_pay(OpenOffer(0, (0, 0, 5), want)) is expected
