"""Aggregate one configuration's results into each group's value per deal."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from engines.api import Game
from orchestrator.model.pairings import PairingSampler
from orchestrator.model.results import GameResult
from orchestrator.model.schedule import Configuration, ScheduledGame
from orchestrator.model.standing import Standing
from orchestrator.ranking import statistics
from orchestrator.ranking.adjustment import RoleModel, count_pairs
from orchestrator.ranking.deal_buffer import DealBuffer
from orchestrator.ranking.schedule_bias import describe_bias, has_fixed_sample
from orchestrator.ranking.standing_rows import GroupUsage, build_rows
from orchestrator.ranking.statistics import Floats, Ints


class ResultAggregator:
    """One configuration's results. All statistics cover complete deals only.

    A *player* is a group in one role, and a *position* is an index into a line-up before rotation.
    """

    def __init__(self, game: Game[Any], configuration: Configuration) -> None:
        self.game, self.configuration = game, configuration
        self.metrics = ["score", *(metric.name for metric in game.metrics)]
        self.published_standings: list[Standing] | None = (
            None  # the tournament's rows, if they are frozen
        )
        lineups = configuration.lineups
        size, roles = len(lineups[0]), [role.name for role in game.roles]
        self._role_positions = (
            {role: i for i, role in enumerate(roles)} if game.has_multiple_roles else {}
        )
        self._roles = roles if self._role_positions else roles * size  # by position
        players = {pair for lineup in lineups for pair in zip(self._roles, lineup, strict=True)}
        self._players = {pair: index for index, pair in enumerate(sorted(players))}
        template = np.array([self._get_player_indexes(lineup) for lineup in lineups])
        expected_pair_counts = self._count_expected_pairs()
        self._models = {
            role: RoleModel(
                template,
                [i for i in range(size) if self._roles[i] == role],
                configuration.sampled,
                expected_pair_counts,
                configuration.can_estimate_positions and not configuration.rotate,
            )
            for role in roles
        }
        self._has_fixed_sample = has_fixed_sample(game, configuration)
        self.bias_note = describe_bias(game, configuration)

        self._buffer = DealBuffer(
            configuration, self.metrics[1:], self._role_positions, self._get_player_indexes
        )
        # By player and other player, over their common games. The diagonal covers all games.
        self._pair_totals = np.zeros((len(players), len(players), len(self.metrics) + 2))
        self._pair_games = np.zeros((len(players), len(players)))
        self._values: dict[tuple[str, bool], Floats] = {}  # a cache, by role and `adjusted`
        self._standings: list[Standing] | None = []

    def _get_player_indexes(self, lineup: tuple[str, ...]) -> list[int]:
        return [self._players[pair] for pair in zip(self._roles, lineup, strict=True)]

    def _count_expected_pairs(self) -> Floats | None:
        if not self.configuration.paired_positions:
            return None
        expected_lineups = PairingSampler(self.configuration).list_expected_lineups()
        lineups = np.array([self._get_player_indexes(lineup) for lineup, _ in expected_lineups])
        weights = np.array([count for _, count in expected_lineups])
        return count_pairs(lineups, len(self._players), weights)

    def replace_configuration(self, configuration: Configuration) -> None:
        """Adopt `configuration`, which differs only in where and why it stopped."""
        self.configuration, self._standings = configuration, None

    def add_result(self, scheduled_game: ScheduledGame, result: GameResult) -> None:
        """Add one result, in any order. A game that was added before is ignored."""
        if self._buffer.add_result(scheduled_game, result):
            self._standings = None
            self._values.clear()
            if self._buffer.is_full:
                self._flush_deals()

    def _flush_deals(self) -> None:
        if (deals := self._buffer.pop_complete_deals()) is None:
            return
        (repeats, lineups, totals), rotation_count = deals, self._buffer.rotation_count
        self._pair_games += count_pairs(lineups, len(self._players)) * rotation_count
        for position in range(len(self._roles)):
            pairs = lineups[:, :, position, None], lineups
            np.add.at(self._pair_totals, pairs, totals[:, :, position, None])
        for model in self._models.values():
            model.add_deals(repeats, lineups, totals[..., : len(self.metrics)] / rotation_count)

    @property
    def deal_count(self) -> int:
        """The number of complete deals."""
        return len(self._buffer.complete_repeats)

    def list_complete_deals(self) -> Ints:
        """List the repeat index of each complete deal, in ascending order."""
        return np.array(sorted(self._buffer.complete_repeats))

    def list_groups(self, role: str) -> list[str]:
        """List the groups and fixed players that play `role`, sorted by name."""
        return [group for player_role, group in self._players if player_role == role]

    def list_ranked_groups(self) -> list[str]:
        """List the entrants that are not fixed players."""
        return [
            entrant.group for entrant in self.configuration.entrants.values() if not entrant.fixed
        ]

    def list_ranked_roles(self) -> list[str]:
        """List the roles that groups play, rather than fixed players."""
        groups = self.list_ranked_groups()
        return [role.name for role in self.game.roles if self.list_groups(role.name)[0] in groups]

    def is_raw(self, role: str) -> bool:
        """Return whether the means of `role` need an adjustment that is not identifiable.

        With one role they need none in that case, because every game then contains all groups.
        """
        return bool(self._role_positions) and not self._models[role].is_identifiable

    def get_deal_values(self, role: str, metric: str, adjusted: bool = True) -> Floats:
        """Return the values by deal and group; no rows if any game's result lacks `metric`."""
        if not self.deal_count:
            return np.zeros((0, len(self.list_groups(role))))
        # With few line-ups per group, the fit to a fixed sample is ill-conditioned.
        if self._has_fixed_sample and len(self.configuration.lineups) < 2 * len(self._players):
            adjusted = False
        if (role, adjusted) not in self._values:
            self._flush_deals()
            model = self._models[role]
            values = model.compute_adjusted_values() if adjusted else model.compute_raw_values()
            self._values[role, adjusted] = values
        values = self._values[role, adjusted][..., self.metrics.index(metric)].copy()
        return values if np.isfinite(values).all() else values[:0]

    def compute_score_step(self, role: str, metric: str) -> float:
        return statistics.compute_score_step(self.get_deal_values(role, metric, adjusted=False))

    def compute_pair_means(self, role: str, metric: str = "score") -> dict[tuple[str, str], float]:
        """Return, by (group, other), the group's raw mean over their common games."""
        self._flush_deals()
        totals, players = self._pair_totals[..., self.metrics.index(metric)], list(self._players)
        sums, games = Counter[tuple[str, str]](), self.count_pair_games(role)
        for player, other in np.argwhere(self._pair_games).tolist():
            if player != other and players[player][0] == role:
                sums[players[player][1], players[other][1]] += totals[player, other]
        means = {pair: float(sums[pair] / games[pair]) for pair in sorted(games)}
        return means if np.isfinite(list(means.values())).all() else {}

    def count_pair_games(self, role: str) -> Counter[tuple[str, str]]:
        """Return the number of games behind each value of `compute_pair_means`."""
        self._flush_deals()
        players, counts = list(self._players), Counter[tuple[str, str]]()
        for player, other in np.argwhere(self._pair_games).tolist():
            if player != other and players[player][0] == role:
                counts[players[player][1], players[other][1]] += self._pair_games[player, other]
        return counts

    def compute_usage(self, role: str) -> dict[str, GroupUsage]:
        self._flush_deals()
        usages = {}
        for group in self.list_groups(role):
            index = self._players[role, group]
            seats, cpu_seconds = self._pair_totals[index, index, -2:].tolist()
            usages[group] = GroupUsage(
                int(self._pair_games[index, index]), int(seats), cpu_seconds, {}
            )
        for (fault_role, group, fault_type), count in sorted(self._buffer.faults.items()):
            if fault_role == role and group in usages:
                usages[group].faults[fault_type] = count
        return usages

    def count_fixed_player_faults(self) -> Counter[tuple[str, str]]:
        """Count the games with a fault of a fixed player, by its name and the fault type."""
        counts = Counter[tuple[str, str]]()
        for (_, group, fault_type), count in sorted(self._buffer.faults.items()):
            if self.configuration.entrants[group].fixed:
                counts[group, fault_type] += count
        return counts

    def compute_standings(self) -> list[Standing]:
        """Return the rows by role and metric, best first. Empty until a deal is complete."""
        name = self.configuration.name
        if self.published_standings is not None:
            return [row for row in self.published_standings if row.configuration == name]
        if self._standings is None:
            self._standings = []
            for role in self.game.roles:
                for index, metric in enumerate(self.metrics):
                    if len(values := self.get_deal_values(role.name, metric)):
                        score_step = self.compute_score_step(role.name, metric)
                        estimate = statistics.estimate_means(values, score_step)
                        raw_means = self._models[role.name].compute_raw_means()[:, index]
                        self._standings += build_rows(
                            [self], name, role.name, metric, estimate, raw_means
                        )
        return list(self._standings)

    def are_ranks_settled(self) -> bool:
        """Return whether every ranked group's rank range for `score` is a single rank."""
        entrants = self.configuration.entrants
        return all(
            row.rank_best is not None and row.rank_best == row.rank_worst
            for row in self.compute_standings()
            if row.metric == "score"
            and entrants[row.group].ranked
            and not entrants[row.group].fixed
        )


def group_by_tournament(
    aggregators: Iterable[ResultAggregator],
) -> dict[str, list[ResultAggregator]]:
    by_tournament: dict[str, list[ResultAggregator]] = {}
    for aggregator in aggregators:
        by_tournament.setdefault(aggregator.configuration.tournament, []).append(aggregator)
    return by_tournament
