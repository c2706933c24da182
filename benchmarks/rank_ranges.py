"""The games that `repeats: auto` saves, for rank ranges of equal width."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import numpy as np

from benchmarks.measurement import (
    BenchmarkContext,
    Measurement,
)
from benchmarks.skittles_variants import create_variant
from orchestrator.ranking import statistics
from tests.harness import course, skittles_games
from tests.harness.simulated_run import MemoryStore, continue_configuration, simulate_run
from tests.harness.tournaments import schedule_tournament

_SKITTLES = "game: skittles, params: {players: 3, packet: 30, colors: 4}"
_GAME_FRACTIONS = 1 / 10, 1 / 6, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 1  # of the games of `repeats: 20`
_MAX_RELATIVE_WIDTH = 0.95  # a ratio against wider ranges than this is mostly noise
_CLASSES = (  # the number of groups and of seeds, the minimum ratio, and the variations
    (8, 5, 3, ("acceptance", "rare mistakes", "helpfulness", "strategy")),
    (40, 2, 1.5, ("acceptance", "mistakes")),
    (150, 2, 1.5, ("acceptance", "mistakes")),
)


def measure_games_saved(context: BenchmarkContext) -> Iterator[Measurement]:
    for group_count, seed_count, minimum, variations in _CLASSES:
        for variation in variations:
            yield from compare_game_counts(
                context.directory, variation, group_count, seed_count, minimum
            )


def compare_game_counts(
    directory: Path, variation: str, group_count: int, seed_count: int, minimum: float
) -> Iterator[Measurement]:
    """Interpolate the games at which `auto` reaches the mean range width of `repeats: 20`."""
    player_classes = {
        f"g{index:03}": create_variant(variation, index / (group_count - 1))
        for index in range(group_count)
    }
    [fixed], [auto] = (
        schedule_tournament(directory, f"{{{_SKITTLES}, repeats: {repeats}}}", player_classes)
        for repeats in (20, "auto")
    )
    params = msgspec.convert(fixed.setup.params, skittles_games.GAME.params)

    def measure_widths(configuration: Any, seed: int, store: MemoryStore) -> list[float]:
        """Return the mean widths without and with the adjustment for opponents."""
        [aggregator] = simulate_run(
            [configuration],
            str(seed),
            lambda _, game: skittles_games.play_game(params, game, player_classes),
            store,
        )
        rows = [row for row in aggregator.compute_standings() if row.metric == "score"]
        widths = [(row.rank_worst or group_count) - (row.rank_best or 1) + 1 for row in rows]
        raw_values = aggregator.get_deal_values("friend", "score", adjusted=False)
        return [compute_mean_width(raw_values), float(np.mean(widths))]

    stores = [MemoryStore() for _ in range(seed_count)]
    fixed_widths = np.mean(
        [measure_widths(fixed, seed, MemoryStore()) for seed in range(seed_count)], axis=0
    )
    auto_widths: dict[int, float] = {}  # by `max_games`
    for fraction in _GAME_FRACTIONS:
        max_games = int(fixed.game_count * fraction)
        configuration = continue_configuration(auto, max_games)
        auto_widths[max_games] = fmean(
            measure_widths(configuration, seed, store)[1] for seed, store in enumerate(stores)
        )
        if auto_widths[max_games] < fixed_widths.min():
            break
    curve = ", ".join(f"{count:,}: {width:.1f}" for count, width in auto_widths.items())
    for baseline, width in zip(("raw", "adjusted"), fixed_widths, strict=True):
        ranks_nobody = width > _MAX_RELATIVE_WIDTH * group_count
        yield Measurement(
            f"`auto` against `repeats: 20` with {baseline} means, {group_count} groups "
            f"({variation})",
            np.nan if ranks_nobody else fixed.game_count / _interpolate_games(auto_widths, width),
            "x fewer games",
            f"width {width:.1f} after {fixed.game_count:,} games; `auto` by games: {curve}",
            minimum=None if ranks_nobody else minimum,
        )


def _interpolate_games(widths: dict[int, float], target_width: float) -> float:
    """Return the game count from which `widths` is at most `target_width`, or NaN if none."""
    upper_envelope = np.maximum.accumulate(list(widths.values())[::-1])
    log_counts = np.log(list(widths))[::-1]
    return float(np.exp(np.interp(target_width, upper_envelope, log_counts, left=np.nan)))


def compute_mean_width(values: statistics.Floats) -> float:
    ranges = statistics.compute_rank_ranges(statistics.estimate_means(values), False)
    return float(np.mean(ranges[1] - ranges[0] + 1)) if ranges else values.shape[1]


def read_mean_width(results_directory: Path, metric: str) -> float:
    """Return the mean width of the rank ranges of `metric`, over all configurations."""
    return fmean(
        int(row["rank_worst"]) - int(row["rank_best"]) + 1
        for row in course.read_csv_rows(results_directory, "standings.csv")
        if row["metric"] == metric and row["configuration"] != "overall" and row["rank_best"]
    )
