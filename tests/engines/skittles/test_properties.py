"""The distribution of Skittles deals, and the invariants of every game."""

import math
import random
from collections import Counter
from itertools import accumulate

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.api import OUT, Deal
from engines.skittles.messages import Accept, Choice, Eat, Mouthful, Offer, Params, Trade
from engines.skittles.rules import (
    GameState,
    deal_hands,
    deal_tastes,
    has_skittles,
    play,
    play_from_state,
    sample_taste,
)
from orchestrator.gameplay.driver import GameDriver

seeds = st.integers(0, 2**32)
small_params = st.builds(Params, st.integers(2, 5), st.integers(1, 15), st.integers(1, 6))
HYPOTHESIS_SETTINGS = settings(derandomize=True, deadline=None, database=None, max_examples=50)


def create_state(params, seed):
    deal = Deal(str(seed).encode())
    return GameState(deal_hands(params, deal), deal_tastes(params, deal))


def generate_random_move(request, rng):
    """Return a legal move that depends on neither tastes nor enjoyment."""
    match request:
        case Eat(hand=hand):
            color = rng.choices(range(len(hand)), hand)[0]
            return Mouthful(color, rng.choice([1, rng.randint(1, hand[color])]))
        case Offer(hand=hand):
            give = [rng.randint(0, min(count, 2)) for count in hand]
            return Trade(tuple(give), tuple(rng.sample(give, len(give))))
        case Accept(hand=hand, offers=offers):
            return Choice(rng.choice([None, *(o.by for o in offers if has_skittles(hand, o.want))]))
    return None


def play_random_steps(state, seed):
    """Yield each step's requests and random moves before they apply, then the `end` requests."""
    driver, rng = GameDriver(play_from_state(state, random.Random(seed))), random.Random(seed + 1)
    while not driver.is_finished:
        requests = driver.step.requests
        moves = {seat: generate_random_move(request, rng) for seat, request in requests.items()}
        yield requests, moves
        driver.submit_moves(moves)
    yield dict(enumerate(driver.outcome.ends)), {}


@HYPOTHESIS_SETTINGS
@given(small_params, seeds)
def test_play_conserves_uneaten_skittles(params, seed):
    state = create_state(params, seed)
    remaining = [sum(counts) for counts in zip(*state.hands, strict=True)]
    sizes, enjoyment = [params.packet] * params.players, [0.0] * params.players
    for _, moves in play_random_steps(state, seed):
        assert [sum(counts) for counts in zip(*state.hands, strict=True)] == remaining
        assert [sum(hand) for hand in state.hands] == sizes
        assert min(map(min, state.hands)) >= 0
        for seat, move in moves.items():
            if isinstance(move, Mouthful):
                remaining[move.color] -= move.count
                sizes[seat] -= move.count
                enjoyment[seat] += state.tastes[seat][move.color] * move.count**2
    assert not any(remaining)
    assert state.enjoyment == pytest.approx(enjoyment)


@HYPOTHESIS_SETTINGS
@given(small_params, seeds)
def test_play_reveals_other_tastes_only_in_final_score(params, seed):
    def list_requests_to_seat_0(state):
        received = [requests[0] for requests, _ in play_random_steps(state, seed) if 0 in requests]
        return [*received[:-1], msgspec.structs.replace(received[-1], score=0)]

    state, other = create_state(params, seed), create_state(params, seed)
    other.tastes[1:] = create_state(params, seed + 1).tastes[1:]
    assert list_requests_to_seat_0(state) == list_requests_to_seat_0(other)


@HYPOTHESIS_SETTINGS
@given(small_params, seeds)
def test_play_reveals_no_other_hand_without_offers(params, seed):
    def list_requests_to_seat_0(state):
        driver, received = GameDriver(play_from_state(state, random.Random(seed))), []
        while not driver.is_finished:
            received += [request for seat, request in driver.step.requests.items() if seat == 0]
            driver.submit_moves(dict.fromkeys(driver.step.requests, OUT))
        return received

    state, other = create_state(params, seed), create_state(params, seed)
    other.hands[1:] = create_state(params, seed + 1).hands[1:]
    assert list_requests_to_seat_0(state) == list_requests_to_seat_0(other)


@HYPOTHESIS_SETTINGS
@given(small_params, seeds)
def test_play_asks_each_active_seat_once_per_phase(params, seed):
    state, to_accept = create_state(params, seed), set()
    for requests, _ in play_random_steps(state, seed):
        request_type = type(next(iter(requests.values())))
        holders = {seat for seat, hand in enumerate(state.hands) if any(hand)}
        if request_type is Accept:
            (seat,) = requests
            to_accept.remove(seat)
        elif request_type in (Eat, Offer):
            assert (set(requests), to_accept) == (holders, set())
            to_accept = holders if request_type is Offer else set()
    assert not to_accept


def test_accept_order_is_uniform():
    driver, choosers = GameDriver(play(Params(players=3, packet=1201), Deal(b"order"))), []
    while len(choosers) < 3600:
        step = driver.step
        choosers += step.requests if step.reply is Choice else []
        driver.submit_moves(dict.fromkeys(step.requests, OUT))
    orders = Counter(tuple(choosers[index : index + 3]) for index in range(0, 3600, 3))
    assert list(orders.values()) == pytest.approx([200] * 6, abs=45)


def test_deal_hands_is_uniform_and_independent():
    hands = deal_hands(Params(players=100, packet=100, colors=20), Deal(b"hands"))
    assert {sum(hand) for hand in hands} == {100}
    assert [sum(counts) for counts in zip(*hands, strict=True)] == pytest.approx([500] * 20, abs=80)
    variance = sum((count - 5) ** 2 for hand in hands for count in hand) / 2000
    assert variance == pytest.approx(100 * 0.05 * 0.95, rel=0.1)


def test_deal_tastes_is_distinct_and_deterministic():
    tastes = deal_tastes(Params(), Deal(b"a"))
    assert len({taste for row in tastes for taste in row}) == 25
    assert tastes == deal_tastes(Params(), Deal(b"a")) != deal_tastes(Params(), Deal(b"b"))


@pytest.mark.parametrize("mean", [0, 0.01, 0.5, 5, 30, -0.5, -5, -30])
def test_sample_taste_follows_truncated_normal(mean):
    rng = random.Random(7)
    tastes = sorted(sample_taste(mean, rng) for _ in range(4000))
    assert -1 < tastes[0] < tastes[-1] < 1
    grid = [(step + 0.5) / 2000 - 1 for step in range(4000)]
    cdf = list(accumulate(math.exp(x * mean - x * x / 2) for x in grid))
    deviations = [cdf[int((t + 1) * 2000)] / cdf[-1] - rank / 4000 for rank, t in enumerate(tastes)]
    assert max(map(abs, deviations)) < 0.026  # Kolmogorov-Smirnov, index the 1% level
