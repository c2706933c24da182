"""Adjust each deal's means for opponents. `docs/results.md` explains the method.

A *player* is a group in one role. An *observation* is one player's value in one line-up, averaged
over the rotations. Each role has its own linear model,

    observation = the player's self effect + the opponent effects of the others in the line-up

whose *columns* are all players' self effects followed by all players' opponent effects.
"""

from functools import cached_property
from typing import TypeVar

import numpy as np

from orchestrator.ranking.statistics import Floats, Ints

_Array = TypeVar("_Array", Floats, Ints)

_FOLD_COUNT = 5  # odd: see `_cross_fit_effects`
# Ridge penalties of the cross-fitted effects, in observations. They affect variance, not bias.
_SELF_RIDGE, _OPPONENT_RIDGE = 1.0, 10.0


def count_pairs(lineups: Ints, player_count: int, weights: Floats | None = None) -> Floats:
    """Count the `lineups` that contain each pair of players. The diagonal counts appearances."""
    lineups = lineups.reshape(-1, lineups.shape[-1])
    pair_counts = np.zeros(player_count**2)
    pair_weights = None if weights is None else weights.repeat(lineups.shape[-1])
    for players in lineups.T:
        pairs = players[:, None] * player_count + lineups
        pair_counts += np.bincount(pairs.ravel(), pair_weights, minlength=player_count**2)
    return pair_counts.reshape(player_count, player_count)


def _center_positions(values: Floats) -> Floats:
    """Subtract from each observation its position's mean lead in the deal's other line-ups.

    That removes a position's advantage in the deal, as rotation does. The other line-ups are in
    random order, so the subtracted term has mean 0.
    """
    leads = values - values.mean(axis=2, keepdims=True)
    other_leads = (leads.sum(axis=1, keepdims=True) - leads) / (values.shape[1] - 1)
    centered_values: Floats = values - other_leads
    return centered_values


class RoleModel:
    """Collects one role's observations, and computes its players' values per deal."""

    def __init__(
        self,
        template: Ints,
        positions: list[int],
        sampled: bool,
        expected_pair_counts: Floats | None = None,
        centers_positions: bool = False,
    ) -> None:
        """Create a model. `template` has one deal's player indexes, by line-up and position.

        `positions` are those that the role fills. If `sampled` is true, each deal applies a
        uniformly random permutation to the players, who must then all have this role.
        Any other sampling needs `expected_pair_counts`, the mean of `count_pairs` over deals.
        `centers_positions` applies `_center_positions`, and requires the uniform permutation.
        """
        self._expected_pair_counts = expected_pair_counts
        self._centers_positions = centers_positions
        self._template, self._positions, self._sampled = template, positions, sampled
        self._player_count = int(template.max()) + 1
        self._players = np.unique(template[:, positions])
        self._repeats: list[Ints] = []
        self._sums: list[Floats] = []  # by deal, column and metric
        self._counts: list[Floats] = []  # by deal and column, with a last axis of length 1
        self._centered_sums: list[Floats] = []  # only if `centers_positions`
        self._lineups: list[Ints] = []  # only if sampled
        self._fold_pair_counts: dict[int, Floats] = {}  # only if sampled

    def add_deals(self, repeats: Ints, lineups: Ints, values: Floats) -> None:
        """Add deals. `lineups` is indexed by deal, line-up and position; `values` by metric too."""
        self._repeats.append(repeats)
        self._sums.append(self._sum_by_column(lineups, values))
        self._counts.append(self._sum_by_column(lineups, np.ones((*lineups.shape, 1))))
        if self._centers_positions:
            self._centered_sums.append(self._sum_by_column(lineups, _center_positions(values)))
        if self._sampled:
            self._lineups.append(lineups)
            for fold in set((repeats % _FOLD_COUNT).tolist()):
                pair_counts = count_pairs(
                    lineups[repeats % _FOLD_COUNT == fold], self._player_count
                )
                self._fold_pair_counts[fold] = self._fold_pair_counts.get(fold, 0) + pair_counts

    @property
    def is_identifiable(self) -> bool:
        """Whether the line-ups separate the players' self effects from their opponents' effects."""
        return self._weights is not None

    def compute_raw_means(self) -> Floats:
        """Return the unadjusted means over all games, by player and metric."""
        sums, counts = self._sort_deals(self._sums), self._sort_deals(self._counts)
        means: Floats = sums.sum(axis=0)[self._players] / counts.sum(axis=0)[self._players]
        return means

    def compute_raw_values(self) -> Floats:
        """Return the unadjusted means, by deal (in repeat order), player and metric."""
        return (
            self._sort_deals(self._sums)[:, self._players]
            / self._sort_deals(self._counts)[:, self._players]
        )

    def compute_adjusted_values(self) -> Floats:
        """Return `compute_raw_values`, adjusted to the average opponents if `is_identifiable`."""
        if self._weights is None:
            return self.compute_raw_values()
        sums = self._sort_deals(self._centered_sums or self._sums)
        counts = self._sort_deals(self._counts)
        self_sums, self_counts = sums[:, self._players], counts[:, self._players]
        deal_means = self_sums.sum(axis=1, keepdims=True) / self_counts.sum(axis=1, keepdims=True)
        sums -= counts * deal_means
        values: Floats = deal_means
        if self._sampled:
            # A control variate: it removes the variance that comes from the draw of opponents.
            # Each deal's value is unbiased for any `effects` that do not depend on that deal.
            effects, lineups = self._cross_fit_effects(sums), self._sort_deals(self._lineups)
            predictions = self._predict_values(lineups, effects)
            if self._centers_positions:
                predictions = _center_positions(predictions)
            sums -= self._sum_by_column(lineups, predictions)
            values = values + self._contrasts @ effects
        return values + self._weights @ (sums / np.maximum(counts, 1))

    def _sort_deals(self, chunks: list[_Array]) -> _Array:
        return np.concatenate(chunks)[np.concatenate(self._repeats).argsort()]

    def _sum_by_column(self, lineups: Ints, values: Floats) -> Floats:
        """Sum the observations that have each column, by deal, column and metric."""
        self_terms = np.zeros_like(values)
        self_terms[:, :, self._positions] = values[:, :, self._positions]
        column_values = np.concatenate(
            [self_terms, self_terms.sum(axis=2, keepdims=True) - self_terms], axis=2
        )
        shape = len(lineups), 2 * self._player_count
        columns = np.concatenate([lineups, lineups + self._player_count], axis=2)
        indexes = (columns + shape[1] * np.arange(shape[0])[:, None, None]).ravel()
        sums = [
            np.bincount(indexes, metric_values.ravel(), shape[0] * shape[1]).reshape(shape)
            for metric_values in np.moveaxis(column_values, -1, 0)
        ]
        return np.stack(sums, axis=-1, dtype=float)

    def _predict_values(self, lineups: Ints, effects: Floats) -> Floats:
        deals = np.arange(len(lineups))[:, None, None]
        self_terms, opponent_terms = (
            effects[deals, lineups],
            effects[deals, lineups + self._player_count],
        )
        predictions: Floats = (
            self_terms + opponent_terms.sum(axis=2, keepdims=True) - opponent_terms
        )
        return predictions

    def _cross_fit_effects(self, sums: Floats) -> Floats:
        """Fit each deal's effects by ridge regression on the deals of the two preceding folds.

        No two folds train on each other, so the deals' values are uncorrelated. Training on all
        other folds correlates them, and the t test then exceeds its level in small deals.
        """
        folds = np.sort(np.concatenate(self._repeats)) % _FOLD_COUNT
        ridge = np.diag(np.repeat([_SELF_RIDGE, _OPPONENT_RIDGE], self._player_count))
        effects = np.zeros_like(sums)
        for fold in self._fold_pair_counts:
            preceding = {(fold - lag) % _FOLD_COUNT for lag in range(1, _FOLD_COUNT // 2 + 1)}
            if training := sorted(preceding & self._fold_pair_counts.keys()):
                pair_counts = np.sum(
                    [self._fold_pair_counts[training_fold] for training_fold in training], axis=0
                )
                totals = sums[np.isin(folds, training)].sum(axis=0)
                gram = self._build_gram_matrix(pair_counts) + ridge
                effects[folds == fold] = np.linalg.solve(gram, totals)
        return effects

    def _build_gram_matrix(self, pair_counts: Floats) -> Floats:
        """Return X.T @ X, for the design matrix X of line-ups with these `pair_counts`."""
        in_role = np.bincount(self._players, minlength=self._player_count)
        appearances = np.diag(pair_counts.diagonal())
        pairs = pair_counts - appearances
        observers = len(self._positions) - in_role[:, None]  # per line-up with the player
        self_by_opponent = in_role[:, None] * pairs
        opponent_by_opponent = (observers - in_role) * pairs + observers * appearances
        return np.block(
            [[in_role * appearances, self_by_opponent], [self_by_opponent.T, opponent_by_opponent]]
        )

    @cached_property
    def _contrasts(self) -> Floats:
        """By player and column: the self effect plus the mean opponent in each other position."""
        contrasts = np.eye(2 * self._player_count)[self._players]
        for position in range(self._template.shape[1]):
            if position != self._positions[0]:
                same_role = position in self._positions
                opponents = self._players if same_role else np.unique(self._template[:, position])
                contrasts[:, self._player_count + opponents] += 1 / len(opponents)
        return contrasts

    @cached_property
    def _weights(self) -> Floats | None:
        """The map from a deal's mean per column to the least-squares estimate of `_contrasts`.

        If sampled, it uses the expected Gram matrix, so one deal need not identify the model.
        """
        pair_counts = count_pairs(self._template, self._player_count)
        if self._expected_pair_counts is not None:
            pair_counts = self._expected_pair_counts
        elif self._sampled:
            diagonal = np.eye(self._player_count, dtype=bool)
            pair_counts = np.where(
                diagonal, pair_counts[diagonal].mean(), pair_counts[~diagonal].mean()
            )
        gram = self._build_gram_matrix(pair_counts)
        used = np.ix_(*[gram.diagonal() > 0] * 2)
        inverse = np.zeros_like(gram)
        inverse[used] = np.linalg.pinv(gram[used], rtol=1e-10, hermitian=True)
        weights: Floats = self._contrasts @ inverse
        if not np.allclose(weights @ gram, self._contrasts, atol=1e-7):
            return None
        return weights * gram.diagonal()
