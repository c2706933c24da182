import random

import msgspec
import pytest

from engines import catalog
from engines.api import ILLEGAL, OUT, Deal, Reply
from engines.bridges.libraries.messages import Action
from engines.bridges.libraries.player import OpenSpielPlayer, PettingZooPlayer
from engines.bridges.libraries.rules import import_bridge
from orchestrator.gameplay.driver import GameDriver


def start_game(reference, key=b"deal", **params):
    """Return the driver at its first question, and the `start` of seat 0."""
    game = catalog.load(reference)
    driver = GameDriver(game.play(game.params(**params), Deal(key)))
    start = driver.step.requests[0]
    driver.submit_moves(dict.fromkeys(driver.step.requests, Reply()))
    return driver, start


def choose_random_moves(step, rng):
    return {seat: Action(rng.choice(r.legal_actions)) for seat, r in step.requests.items()}


def create_player(cls, start):
    player = cls()
    player.start = start
    player._prepare(start)
    return player


def encode_request_after(name, history):
    """Return the next request of an OpenSpiel game whose actions and chance are `history`."""
    episode = import_bridge("openspiel").create_episode(name, {}, Deal(b""))
    episode._state = episode._state.get_game().new_initial_state()
    for action in history:
        episode._state.apply_action_with_legality_check(action)
    episode._history = list(history)
    (seat,) = episode.list_active_seats()
    return msgspec.json.encode(episode.create_request(seat, episode.list_legal_actions(seat)))


GO_FISH_DEAL = [0, 12, 3, 8, 8, 3, 6, 8, 5, 9, 5, 7, 4, 10]


@pytest.mark.parametrize(
    ("name", "history", "with_hidden_change", "with_visible_change"),
    [
        ("kuhn_poker", [0, 1], [0, 2], [2, 1]),
        ("leduc_poker", [0, 2], [0, 5], [5, 2]),
        ("blackjack", [1, 2, 3, 4], [1, 2, 9, 4], [1, 2, 3, 9]),
        ("liars_dice", [0, 1], [0, 5], [5, 1]),
        ("phantom_ttt", [0], [4], [4, 4]),
        ("kriegspiel", [2425], [3572], [2425, 2425]),  # a pawn move, and a knight move
        ("go_fish", [*GO_FISH_DEAL, 25, 9, 10, 0], [*GO_FISH_DEAL, 16, 9, 10, 0], GO_FISH_DEAL),
    ],
)
def test_create_request_omits_hidden_state(name, history, with_hidden_change, with_visible_change):
    request = encode_request_after(name, history)
    assert encode_request_after(name, with_hidden_change) == request
    assert encode_request_after(name, with_visible_change) != request


@pytest.mark.parametrize("reference", ["openspiel:kuhn_poker", "pettingzoo:leduc_holdem_v4"])
def test_play_episode_sends_own_card_only(reference):
    requests_by_seat = {0: set(), 1: set()}
    for index in range(40):
        driver, start = start_game(reference, bytes([index]))
        ((seat, request),) = driver.step.requests.items()
        requests_by_seat[seat].add(msgspec.json.encode(request))
        assert (start.has_perfect_information, start.library_params) == (False, {})
    assert max(map(len, requests_by_seat.values())) == 3  # one for each rank


@pytest.mark.parametrize("reference", ["openspiel:goofspiel", "pettingzoo:rps_v2"])
def test_play_episode_asks_simultaneous_seats_in_one_step(reference):
    driver, _ = start_game(reference)
    first, second = driver.step.requests.values()
    assert first.new_actions == second.new_actions


@pytest.mark.parametrize(
    "reference",
    [
        "openspiel:negotiation",
        "openspiel:tarok",
        "openspiel:bridge_uncontested_bidding",
        "openspiel:hanabi",
        "pettingzoo:hanabi_v5",
        "pettingzoo:texas_holdem_no_limit_v6",
    ],
)
def test_play_episode_takes_chance_from_deal(reference):
    games = [start_game(reference, key) for key in (b"a", b"a", b"b")]
    first, same, other = (driver.step.requests for driver, _ in games)
    assert first == same != other
    assert games[0][1] == games[2][1]  # `start` does not contain the seed


@pytest.mark.parametrize("no_move", [OUT, ILLEGAL])
@pytest.mark.parametrize(
    ("reference", "worst_score"), [("openspiel:connect_four", -1), ("pettingzoo:rps_v2", -15)]
)
def test_play_episode_ends_two_seat_game_at_forfeit(reference, worst_score, no_move):
    driver, _ = start_game(reference)
    driver.submit_moves(dict.fromkeys(driver.step.requests, Action(0)) | {0: no_move})
    assert driver.outcome.scores == [worst_score, -worst_score]


def test_play_episode_continues_larger_game_without_forfeited_seat():
    driver, _ = start_game("openspiel:hearts")
    (forfeited_seat,), rng = driver.step.requests, random.Random(0)
    driver.submit_moves({forfeited_seat: ILLEGAL})
    while not driver.is_finished:
        assert forfeited_seat not in driver.step.requests
        driver.submit_moves(choose_random_moves(driver.step, rng))
    scores = list(driver.outcome.scores)
    assert scores.pop(forfeited_seat) == 0 < min(scores)


@pytest.mark.parametrize("name", ["connect_four", "backgammon", "goofspiel"])
def test_get_state_rebuilds_observed_state(name):
    (driver, start), rng = start_game(f"openspiel:{name}"), random.Random(0)
    players = [create_player(OpenSpielPlayer, start) for _ in range(2)]
    while not driver.is_finished:
        for seat, request in driver.step.requests.items():
            players[seat]._track(request)
            state = players[seat].get_state()
            assert state.observation_string(seat) == request.observation
            assert state.legal_actions(seat) == request.legal_actions
        driver.submit_moves(choose_random_moves(driver.step, rng))


def test_get_state_rejects_game_with_hidden_seed():
    _, start = start_game("openspiel:stones_and_gems")
    with pytest.raises(RuntimeError, match="hidden state"):
        create_player(OpenSpielPlayer, start).get_state()


def test_create_environment_rebuilds_observed_state():
    (driver, start), rng = start_game("pettingzoo:connect_four_v3"), random.Random(0)
    players = [create_player(PettingZooPlayer, start) for _ in range(2)]
    while not driver.is_finished:
        ((seat, request),) = driver.step.requests.items()
        players[seat]._track(request)
        observation = players[seat].create_environment().last()[0]["observation"]
        assert observation.tolist() == request.observation
        driver.submit_moves(choose_random_moves(driver.step, rng))
    assert sorted(driver.outcome.scores) == [-1, 1]
