"""The rules of Skittles."""

import math
import random
from itertools import count
from operator import le
from statistics import NormalDist

from engines.api import Asking, Deal, Illegal, NoMove, Outcome, Play, begin

from .messages import (
    ACCEPT,
    EAT,
    OFFER,
    Accept,
    Choice,
    Eat,
    End,
    Mouthful,
    Offer,
    OpenOffer,
    Params,
    PastOffer,
    Start,
    Trade,
)

NO_OFFER, NO_CHOICE = Trade(), Choice()


def sample_taste(mean: float, rng: random.Random) -> float:
    """Draw from Normal(mean, 1) truncated to [-1, 1], by inverting its CDF.

    The interval is mirrored into the lower tail, where floats keep their precision.
    """
    low, high = (math.erfc((abs(mean) - edge) / math.sqrt(2)) / 2 for edge in (-1, 1))
    taste = abs(mean) + NormalDist().inv_cdf(rng.uniform(low, high))
    return max(-1.0, min(1.0, taste if mean >= 0 else -taste))


def deal_hands(params: Params, deal: Deal) -> list[tuple[int, ...]]:
    rng = deal.stream("hands")
    hands = [[0] * params.colors for _ in range(params.players)]
    for hand in hands:
        for color in rng.choices(range(params.colors), k=params.packet):
            hand[color] += 1
    return [tuple(hand) for hand in hands]


def deal_tastes(params: Params, deal: Deal) -> list[list[float]]:
    rng = deal.stream("tastes")
    return [
        [sample_taste(params.taste_mean, rng) for _ in range(params.colors)]
        for _ in range(params.players)
    ]


def has_skittles(hand: tuple[int, ...], skittles: tuple[int, ...]) -> bool:
    return all(map(le, skittles, hand))


class GameState:
    """Each seat's hand, tastes and enjoyment, and the open offers by maker."""

    def __init__(self, hands: list[tuple[int, ...]], tastes: list[list[float]]) -> None:
        self.hands = hands
        self.tastes = tastes
        self.enjoyment = [0.0] * len(hands)
        self.open_offers: dict[int, OpenOffer] = {}

    def check_mouthful(self, seat: int, mouthful: Mouthful) -> None:
        hand = self.hands[seat]
        if mouthful.color >= len(hand):
            raise Illegal(f'"color" to be from 0 to {len(hand) - 1}')
        if mouthful.count > hand[mouthful.color]:
            raise Illegal(f"at most the {hand[mouthful.color]} that you hold of that color")

    def check_trade(self, seat: int, trade: Trade) -> None:
        if trade == NO_OFFER:
            return
        hand, give, want = self.hands[seat], trade.give, trade.want
        if not (give and want and len(give) == len(want) == len(hand)):
            raise Illegal(f'"give" and "want" to have {len(hand)} numbers each')
        if not has_skittles(hand, give):
            raise Illegal(f'"give" to be within your hand, {list(hand)}')
        if sum(give) != sum(want):
            raise Illegal('"give" and "want" to have equal sums')

    def check_choice(self, seat: int, choice: Choice) -> None:
        if choice.accept is None:
            return
        if choice.accept == seat or choice.accept not in self.open_offers:
            makers = [maker for maker in self.open_offers if maker != seat]
            raise Illegal(f'"accept" to be null or the maker of an open offer: {makers}')
        if not has_skittles(self.hands[seat], self.open_offers[choice.accept].want):
            raise Illegal('an offer whose "want" you hold')

    def eat_mouthful(self, seat: int, mouthful: Mouthful | NoMove) -> float:
        """Apply `mouthful`, or the default for a `NoMove`, and return the enjoyment gained."""
        hand = list(self.hands[seat])
        if isinstance(mouthful, NoMove):
            mouthful = Mouthful(next(color for color, size in enumerate(hand) if size), 1)
        hand[mouthful.color] -= mouthful.count
        self.hands[seat] = tuple(hand)
        gained = self.tastes[seat][mouthful.color] * mouthful.count**2
        self.enjoyment[seat] += gained
        return gained

    def play_trading_phase(
        self, gained: dict[int, float], order: list[int]
    ) -> Asking[list[PastOffer]]:
        """Collect offers from the seats in `gained`, and let them choose in `order`."""
        hands = self.hands
        requests = {s: Offer(hands[s], gained[s], self.enjoyment[s]) for s in gained}
        trades = yield from OFFER.ask(requests, default=NO_OFFER, check=self.check_trade)
        new_offers = [
            OpenOffer(seat, trade.give, trade.want)
            for seat, trade in trades.items()
            if trade.give and trade.want and any(trade.give)
        ]
        self.open_offers = {offer.by: offer for offer in new_offers}
        taken_by: dict[int, int] = {}
        for seat in order:
            offers = [offer for offer in self.open_offers.values() if offer.by != seat]
            request = {seat: Accept(hands[seat], taken_by.get(seat), offers)}
            choices = yield from ACCEPT.ask(request, default=NO_CHOICE, check=self.check_choice)
            if (maker := choices[seat].accept) is not None:
                self._execute_trade(self.open_offers.pop(maker), seat)
                taken_by[maker] = seat
        open_or_taken = self.open_offers.keys() | taken_by.keys()
        return [
            PastOffer(o.by, o.give, o.want, taken_by.get(o.by), o.by not in open_or_taken)
            for o in new_offers
        ]

    def _execute_trade(self, offer: OpenOffer, taker: int) -> None:
        """Exchange the skittles, and withdraw the offer of `taker` if it is now unaffordable."""
        transfers = (taker, offer.give, offer.want), (offer.by, offer.want, offer.give)
        for seat, received, paid in transfers:
            counts = zip(self.hands[seat], received, paid, strict=True)
            self.hands[seat] = tuple(size + added - removed for size, added, removed in counts)
        if taker in self.open_offers and not has_skittles(
            self.hands[taker], self.open_offers[taker].give
        ):
            del self.open_offers[taker]


def play(params: Params, deal: Deal) -> Play:
    state = GameState(deal_hands(params, deal), deal_tastes(params, deal))
    return (yield from play_from_state(state, deal.stream("order")))


def play_from_state(state: GameState, order_rng: random.Random) -> Play:
    hands, enjoyment = state.hands, state.enjoyment
    yield from begin([Start(hand) for hand in hands])

    last_offers: dict[int, list[PastOffer]] = {seat: [] for seat in range(len(hands))}
    active_seats = list(last_offers)
    for round_index in count():
        if not active_seats:
            break
        requests = {
            s: Eat(round_index, hands[s], enjoyment[s], last_offers[s]) for s in active_seats
        }
        mouthfuls = yield from EAT.hear(requests, state.check_mouthful)
        gained = {seat: state.eat_mouthful(seat, mouthful) for seat, mouthful in mouthfuls.items()}
        active_seats = [seat for seat in active_seats if any(hands[seat])]
        offers = []
        if active_seats:
            accept_order = order_rng.sample(active_seats, len(active_seats))
            offers = yield from state.play_trading_phase(
                {seat: gained[seat] for seat in active_seats}, accept_order
            )
        last_offers.update(dict.fromkeys(mouthfuls, offers))

    total = math.fsum(enjoyment)
    scores = [value + (total - value) / (len(hands) - 1) for value in enjoyment]
    return Outcome(
        scores=scores,
        ends=[End(enjoyment[seat], scores[seat], last_offers[seat]) for seat in last_offers],
        seat_metrics={"enjoyment": enjoyment},
    )
