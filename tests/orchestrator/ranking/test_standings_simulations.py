"""Seeded simulations of the standings' error rates. `pytest -s` prints the measured rates."""

import random
from functools import cache

import msgspec
import numpy as np
import pytest

from engines import catalog
from engines.api import Deal, Reply
from engines.skittles.messages import Choice, Eat, Mouthful, Offer, Start, Trade
from engines.skittles.rules import has_skittles
from orchestrator.gameplay.driver import GameDriver
from orchestrator.model.results import GameResult, GroupResult, SeatResult, aggregate_group_results
from orchestrator.model.seating import assign_seats
from orchestrator.ranking import statistics
from tests.harness.tournaments import create_tournament_aggregator

SKITTLES = catalog.load("skittles")


class Taster:
    """Tastes each color once, eats negative ones singly, then each positive one all at once."""

    def __init__(self):
        self.tastes = {}

    def get_reply(self, request):
        if isinstance(request, Start):
            return Reply()
        if isinstance(request, Eat):
            return self.eat(request.hand)
        if isinstance(request, Offer):
            self.tastes.setdefault(self.last, request.gained)
            return self.offer(request.hand)
        return self.accept(request)

    def eat(self, hand):
        held = [color for color, count in enumerate(hand) if count]
        self.last = min(held, key=lambda color: self.tastes.get(color, -2))
        return Mouthful(self.last, hand[self.last] if self.tastes.get(self.last, 0) > 0 else 1)

    def offer(self, hand):
        return Trade()

    def accept(self, request):
        return Choice()


def play_skittles(params, deal, players):
    def get_replies(step):
        replies = {
            seat: players[seat].get_reply(request) for seat, request in step.requests.items()
        }
        if step.check:
            for seat, reply in replies.items():
                step.check(seat, reply)
        return replies

    return GameDriver(SKITTLES.play(params, deal)).play_to_end(get_replies)


@cache
def simulate_skittles_scores(players, packet, colors):
    """Return the scores of 1,500 real games, by game and seat."""
    params = SKITTLES.params(players, packet, colors)
    deals = (Deal(str(number).encode()) for number in range(1500))
    return np.array(
        [play_skittles(params, deal, [Taster() for _ in range(players)]).scores for deal in deals]
    )


def sample_population(name):
    rng = np.random.default_rng(1)
    return {
        "normal": lambda: rng.normal(100, 15, 100_000),
        "skittles-2-20-4": lambda: simulate_skittles_scores(2, 20, 4).mean(axis=1),
        "skittles-3-30-3": lambda: simulate_skittles_scores(3, 30, 3)[:, 0],
    }[name]()


@pytest.mark.parametrize("deals", [10, 30])
@pytest.mark.parametrize("name", ["normal", "skittles-2-20-4", "skittles-3-30-3"])
def test_compute_margins_cover_true_mean(name, deals):
    scores = sample_population(name)
    estimate = statistics.estimate_means(
        np.random.default_rng(deals).choice(scores, (deals, 20_000))
    )
    covered = np.mean(
        np.abs(estimate.means - scores.mean()) <= statistics.compute_margins(estimate)
    )
    print(f"\ncoverage, {name}, {deals} deals: {covered:.1%}")
    assert 0.93 <= covered <= 0.97


@pytest.mark.parametrize("deals", [10, 30])
def test_compute_margins_cover_true_standard_score(deals):
    rng, skill = np.random.default_rng(deals), np.array([-1, 0, 0.2, 0.8])
    true_scores = skill / np.sqrt(np.mean(skill**2) + 3 / 4)  # 3 / 4 is the residual noise variance
    covered = []
    for _ in range(1500):
        deal_effects = rng.normal(0, 5, (deals, 1))
        values = skill + deal_effects + rng.normal(size=(deals, 4))
        estimate = statistics.estimate_standard_scores(values)
        covered.append(np.abs(estimate.means - true_scores) <= statistics.compute_margins(estimate))
    print(f"\ncoverage, overall, {deals} deals: {np.mean(covered):.1%}")
    assert 0.94 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize("deals", [10, 30])
@pytest.mark.parametrize("groups", [2, 6])
@pytest.mark.parametrize("name", ["normal", "skittles-2-20-4"])
def test_compute_rank_ranges_rarely_separate_identical_players(name, groups, deals):
    rng, scores = np.random.default_rng(groups * deals), sample_population(name)
    trial_count = 20_000 if groups == 2 else 5000
    samples = rng.choice(scores, (trial_count, deals, 1)) + rng.choice(
        scores, (trial_count, deals, groups)
    )
    different = [
        statistics.compute_rank_ranges(statistics.estimate_means(values), False)[0].max() > 1
        for values in samples
    ]
    print(f"\nfalse differences, {name}, {groups} groups, {deals} deals: {np.mean(different):.1%}")
    assert np.mean(different) <= 0.05


def test_compute_standings_does_not_favor_author_of_hardest_adversary(tmp_path):
    hardness = {"owner": 18, "b": 6, "c": 5, "d": 4}
    aggregator, scheduled_games = create_tournament_aggregator(
        tmp_path, "{game: mapset, repeats: 400}", hardness
    )
    rng = random.Random(1)
    for scheduled_game in scheduled_games:
        _, adversary = scheduled_game.groups
        cost = hardness[adversary] + rng.gauss(0, 0.5)
        players = zip(scheduled_game.groups, ("guesser", "adversary"), strict=True)
        aggregator.add_result(
            scheduled_game,
            GameResult(
                "", 0, {}, [GroupResult(*player, 1, cost, {}, "ok", 0, 0) for player in players]
            ),
        )

    pair_means = aggregator.compute_pair_means("guesser")
    raw = {
        group: np.mean([pair_means[pair] for pair in pair_means if pair[0] == group])
        for group in hardness
    }
    rows = {row.group: row for row in aggregator.compute_standings() if row.role == "guesser"}
    print("\nadjusted guessers:", {group: round(row.mean, 2) for group, row in rows.items()})
    assert raw["owner"] < raw["b"] - 3  # what raw means would show
    for row in rows.values():
        assert row.mean == pytest.approx(np.mean(list(hardness.values())), abs=0.05)
        assert (row.rank_best, row.rank_worst) == (1, 4)


class Asker(Taster):
    """Offers the color that it likes least for its favorite."""

    def offer(self, hand):
        worst, best = min(self.tastes, key=self.tastes.get), max(self.tastes, key=self.tastes.get)
        count = min(hand[worst], 2)
        if self.tastes[best] <= 0 or worst == best or not count:
            return Trade()
        give, want = ([count * (color == c) for c in range(len(hand))] for color in (worst, best))
        return Trade(tuple(give), tuple(want))


class Helper(Taster):
    """Also swaps one color that it dislikes for another, which on average costs it nothing."""

    def accept(self, request):
        for offer in request.offers:
            colors = [c for c, n in enumerate(offer.give) if n or offer.want[c]]
            disliked = all(self.tastes.get(color, 1) < 0 for color in colors)
            if disliked and has_skittles(request.hand, offer.want):
                return Choice(offer.by)
        return Choice()


def simulate_skittles_standings(tmp_path, player_classes, params, repeats):
    text = f"{{game: skittles, params: {params}, repeats: {repeats}}}"
    aggregator, scheduled_games = create_tournament_aggregator(tmp_path, text, player_classes)
    params = msgspec.convert(aggregator.configuration.setup.params, SKITTLES.params)
    for scheduled_game in scheduled_games:
        deal = Deal(scheduled_game.key)
        seating = assign_seats(SKITTLES, params, deal, len(scheduled_game.groups))
        groups = [scheduled_game.groups[index] for index in seating]
        outcome = play_skittles(params, deal, [player_classes[group]() for group in groups])
        seat_values = zip(groups, outcome.scores, outcome.seat_metrics["enjoyment"], strict=True)
        seats = [
            SeatResult(0, group, "friend", score, {"enjoyment": enjoyment}, "ok", 0, 0, "", "")
            for group, score, enjoyment in seat_values
        ]
        aggregator.add_result(scheduled_game, GameResult("", 0, {}, aggregate_group_results(seats)))
    return {(row.metric, row.group): row for row in aggregator.compute_standings()}


@pytest.mark.parametrize("askers", [1, 2, 4])
def test_compute_standings_ranks_helper_above_nonhelping_copy(tmp_path, askers):
    player_classes = {"helper": Helper, "baseline": Taster} | {
        f"asker{n}": Asker for n in range(askers)
    }
    params = "{players: 5, packet: 30, colors: 4, taste_mean: -0.5}"
    rows = simulate_skittles_standings(tmp_path, player_classes, params, 40)
    helper, baseline = rows["score", "helper"], rows["score", "baseline"]
    enjoyment = [rows["enjoyment", group].mean for group in ("helper", "baseline")]
    print(
        f"\n{len(player_classes)} groups: helper {helper.mean:.1f}, "
        f"baseline {baseline.mean:.1f}; enjoyment {enjoyment}"
    )
    assert helper.rank < baseline.rank
    assert helper.rank_worst < baseline.rank_worst
    assert abs(enjoyment[0] - enjoyment[1]) < (helper.mean - baseline.mean) / 2
