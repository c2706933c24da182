"""Compute the data of the `Curve` and `Scatter` charts that a game declares."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engines.api import Curve, Scatter
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.results import CurveSeries
from orchestrator.model.schedule import ScheduledGame
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.ranking.statistics import Floats
from orchestrator.storage.store import Store

MAX_SAMPLED_SERIES = 1000  # per curve and configuration; a game has one series per group


def build_game_charts(
    store: Store, seed: str, aggregator: ResultAggregator
) -> Iterator[dict[str, Any]]:
    """Yield the data of each chart in `Game.charts`, once per role that has values."""
    game = aggregator.game
    sampled_games: list[ScheduledGame] = []
    if aggregator.deal_count and any(isinstance(chart, Curve) for chart in game.charts):
        sampled_games = _sample_games(seed, aggregator)
    series_by_key: dict[tuple[str, str, str], list[CurveSeries]] = defaultdict(list)
    for series in store.iter_curves(sampled_games):
        if series.values:
            series_by_key[series.curve, series.role, series.group].append(series)

    for chart in game.charts:
        for role in (role.name for role in game.roles):
            labels = {"role": role, "title": chart.title, "x": chart.x, "y": chart.y}
            if isinstance(chart, Scatter):
                if points := _compute_scatter_points(chart, aggregator, role):
                    yield {**labels, "points": list(points.items())}
            elif curves := [
                (group, compute_mean_curve(series_by_key[chart.name, role, group]))
                for group in aggregator.list_groups(role)
                if (chart.name, role, group) in series_by_key
            ]:
                yield {**labels, "curves": curves, "game_count": len(sampled_games)}


def _compute_scatter_points(
    chart: Scatter, aggregator: ResultAggregator, role: str
) -> dict[str, list[float]]:
    means_by_group: dict[str, dict[str, float]] = defaultdict(dict)
    for standing in aggregator.compute_standings():
        if standing.role == role:
            means_by_group[standing.group][standing.metric] = standing.mean
    points = {}
    for group, means in means_by_group.items():
        try:
            point = chart.point(means)
        except (KeyError, ArithmeticError):  # a metric that `role` lacks, or division by zero
            continue
        if np.isfinite(point).all():
            points[group] = round_for_display(point)
    return points


def _sample_games(seed: str, aggregator: ResultAggregator) -> list[ScheduledGame]:
    """Return the games of the first complete deals, subsampled if one deal exceeds the limit."""
    configuration = aggregator.configuration
    max_game_count = max(1, MAX_SAMPLED_SERIES // len(configuration.lineups[0]))
    deal_count = max(1, max_game_count // configuration.games_per_deal)
    sequence = GameSequence(seed, configuration)
    games = [
        game
        for repeat in aggregator.list_complete_deals()[:deal_count]
        for game in sequence.list_games_for_deal(int(repeat))
    ]
    return games if len(games) <= max_game_count else random.Random(0).sample(games, max_game_count)


def compute_mean_curve(series_list: list[CurveSeries]) -> list[list[float]]:
    """Return [x values, y values]. Each y is the mean over the series that extend to its x."""
    series_by_length: dict[int, list[CurveSeries]] = defaultdict(list)
    for series in series_list:
        series_by_length[series.length].append(series)
    x_values = _compute_bin_centers(series_by_length[max(series_by_length)][0])
    sums, counts = np.zeros((2, len(x_values)))
    for length, same_length in series_by_length.items():
        is_in_range = x_values <= length - 1
        total = np.sum([series.values for series in same_length], axis=0)
        sums += is_in_range * np.interp(x_values, _compute_bin_centers(same_length[0]), total)
        counts += is_in_range * len(same_length)
    return [x_values.tolist(), round_for_display(sums / counts)]


def _compute_bin_centers(series: CurveSeries) -> Floats:
    """Return the x of each downsampled value: the center of the bin that it averages."""
    edges = series.length * np.arange(len(series.values) + 1) // len(series.values)
    return (edges[:-1] + edges[1:] - 1) / 2.0


def round_for_display(values: ArrayLike) -> Any:
    """Return `values` as nested lists with four significant digits. JSON encodes NaN as null."""
    array = np.asarray(values, float)
    magnitude = np.where(np.isfinite(array) & (array != 0), np.abs(array), 1)
    scale = 10 ** np.clip(3 - np.floor(np.log10(magnitude)), 0, 15)
    return (np.round(array * scale) / scale).tolist()
