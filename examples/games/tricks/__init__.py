"""Tricks: a card game for two teams of two, with partners sitting opposite each other.

Seats play a card in turn, and follow the leader's suit if they can. The highest card of that suit
takes the trick and leads the next. The game ends as soon as a team has a majority of the tricks.
"""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from engines import api

Suit = Literal["clubs", "diamonds", "hearts", "spades"]
SEATS = range(4)  # a seat's team is its id modulo 2


class Params(Struct, frozen=True):
    ranks: Annotated[int, Meta(ge=1, le=100, description="Cards per suit, and per hand.")] = 13


class Card(api.Reply, order=True):
    """A card. The default reply is the first of `playable`."""

    rank: Annotated[int, Meta(ge=1, description="From 1 to `ranks`. Higher is better.")]
    suit: Suit


Trick = list[tuple[int, Card]]


class Turn(api.Request):
    """Requests your card. You never see another seat's hand, not even your partner's."""

    hand: Annotated[list[Card], Meta(description="Your cards, lowest first.")]
    playable: Annotated[list[Card], Meta(description="The legal cards.")]
    trick: Annotated[Trick, Meta(description="The seats and cards of this trick so far.")]
    previous: Annotated[Trick, Meta(description="The previous trick.")]


class End(api.End):
    """The result."""

    tricks: Annotated[list[int], Meta(description="The trick count per team.")]


TURN = api.Question(Turn, Card)


def request_card(seat: int, hand: list[Card], trick: Trick, previous: Trick) -> api.Asking[Card]:
    playable = [card for card in hand if trick and card.suit == trick[0][1].suit] or hand

    def check_card(seat: int, card: Card) -> None:
        if card not in playable:
            raise api.Illegal('one of the cards in "playable"')

    request = Turn(hand, playable, trick, previous)
    cards = yield from TURN.ask({seat: request}, default=playable[0], check=check_card)
    return cards[seat]


def play(params: Params, deal: api.Deal) -> api.Play:
    deck = [Card(rank + 1, suit) for suit in get_args(Suit) for rank in range(params.ranks)]
    deal.stream("deck").shuffle(deck)
    hands = [sorted(deck[seat::4]) for seat in SEATS]
    yield from api.begin([api.Start() for _ in SEATS])

    leader, trick_counts = deal.stream("leader").choice(SEATS), [0, 0]
    previous: Trick = []
    while hands[0] and 2 * max(trick_counts) <= params.ranks:
        trick: Trick = []
        for seat in [(leader + offset) % 4 for offset in SEATS]:
            card = yield from request_card(seat, hands[seat], trick, previous)
            hands[seat].remove(card)
            trick.append((seat, card))
        _, leader = max((card, seat) for seat, card in trick if card.suit == trick[0][1].suit)
        trick_counts[leader % 2] += 1
        previous = trick

    leads = [trick_counts[seat % 2] - trick_counts[1 - seat % 2] for seat in SEATS]
    return api.Outcome(
        scores=[1 if lead > 0 else 0 if lead < 0 else 0.5 for lead in leads],
        ends=[End(trick_counts) for _ in SEATS],
        seat_metrics={"lead": leads},
    )


GAME = api.Game(
    title="Tricks",
    version=1,
    params=Params,
    roles=[api.Role("partner", [TURN], end=End)],
    seats=lambda params: ["partner"] * 4,
    teams=lambda params: [[0, 2], [1, 3]],
    play=play,
    on_no_move="default",
    metrics=[api.Metric("lead", "The team's tricks minus the other team's, at the end.")],
    brief={"ranks": 5},
)
