"""Finds pairs of groups that both score far better with each other than an additive fit predicts.

Honest programs interact too, so the null hypothesis is not a zero residual: it is that a pair's
residual resembles those of the other pairs. `docs/grading.md` describes the test.
"""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.special import stdtrit

from orchestrator.ranking.statistics import Floats

_Mask = NDArray[np.bool_]

_MAX_PAIR_COUNT = 5  # per table
_MIN_DEGREES_OF_FREEDOM = 3
_MIN_GAIN = 0.25  # in standard deviations of the table's means
_MIN_GAIN_SHARE = 0.5  # of the pair's mean gain, for each of its groups
_SIMILAR_GAIN_SHARE = 0.6
_MAX_COINCIDENCE_PROBABILITY = 0.02


class PairAnomaly(Struct, frozen=True):
    indexes: tuple[int, int]
    predictions: tuple[float, float]  # of each group's mean with the other


def find_pair_anomalies(means: Floats, counts: Floats, alpha: float) -> list[PairAnomaly]:
    """Test all pairs at the family-wise level `alpha`. Higher `means` are better.

    `means[a, b]` is the mean of group `a` over its `counts[a, b]` games with group `b`.
    """
    is_observed = (counts > 0) & (counts.T > 0) & ~np.eye(len(means), dtype=bool)
    pair_count = int(is_observed.sum()) // 2
    if not pair_count or not (min_gain := _MIN_GAIN * float(means[is_observed].std())):
        return []
    means = np.where(is_observed, means, 0)
    pair_means, pair_counts = (means + means.T) / 2, np.minimum(counts, counts.T)
    is_fitted, is_candidate = is_observed.copy(), is_observed.copy()
    pairs: list[tuple[int, int]] = []
    significant_count = 0
    # As in the generalized ESD test, the most extreme pairs leave the fit one by one, so that two
    # anomalies do not mask each other.
    for _ in range(min(_MAX_PAIR_COUNT, max(1, len(means) // 4))):
        residuals, leverages = _fit_pair_means(pair_means, is_fitted)
        is_candidate &= leverages < 1 - 1e-6
        degrees_of_freedom = round(float((1 - leverages)[is_fitted].sum()) / 2) - 1
        if degrees_of_freedom < _MIN_DEGREES_OF_FREEDOM or not is_candidate.any():
            break
        scores = residuals / np.sqrt(np.maximum(1 - leverages, 1e-6))
        a, b = divmod(int(np.where(is_candidate, scores, -np.inf).argmax()), len(means))
        pairs.append((min(a, b), max(a, b)))
        is_fitted[a, b] = is_fitted[b, a] = False
        is_candidate[[a, b]] = is_candidate[:, [a, b]] = False
        gain, error = _estimate_gain(pair_means, pair_counts, is_observed, is_fitted, a, b)
        if gain > max(min_gain, -stdtrit(degrees_of_freedom, alpha / pair_count) * error):
            significant_count = len(pairs)
    if not significant_count:
        return []
    predictions = _predict_means(means, is_fitted)
    anomalies = []
    for a, b in pairs[:significant_count]:
        gains = (means - predictions)[[a, b], [b, a]]
        is_mutual = gains.min() >= _MIN_GAIN_SHARE * gains.mean() > 0
        if is_mutual and not _is_coincidence((means - predictions)[is_fitted], gains.min()):
            anomalies.append(PairAnomaly((a, b), (predictions[a, b], predictions[b, a])))
    return anomalies


def _is_coincidence(other_residuals: Floats, gain: float) -> bool:
    """Return whether one-sided gains are so common that two could fall on one pair by chance."""
    other_count = int((other_residuals >= _SIMILAR_GAIN_SHARE * gain).sum())
    probability = math.comb(other_count + 2, 2) / (len(other_residuals) + 1)
    return other_count > 0 and probability > _MAX_COINCIDENCE_PROBABILITY


def _fit_pair_means(pair_means: Floats, is_fitted: _Mask) -> tuple[Floats, Floats]:
    """Fit `pair_means[a, b] = effect[a] + effect[b]`. Return the residuals and the leverages."""
    inverse = np.linalg.pinv(np.diag(is_fitted.sum(axis=1)) + is_fitted, rtol=1e-10, hermitian=True)
    effects, diagonal = inverse @ (pair_means * is_fitted).sum(axis=1), inverse.diagonal()
    return pair_means - effects[:, None] - effects, diagonal[:, None] + diagonal + 2 * inverse


def _estimate_gain(
    pair_means: Floats, counts: Floats, is_observed: _Mask, is_fitted: _Mask, a: int, b: int
) -> tuple[float, float]:
    """Return the residual of the pair (`a`, `b`), which is not fitted, and its standard error.

    The variance is the largest of the whole table's and of either group's other pairs, so a group
    whose results vary widely with its opponents needs a larger residual.
    """
    residuals, leverages = _fit_pair_means(pair_means, is_fitted)
    factors = np.where(is_fitted, 1 - leverages, 1 + leverages)
    # Sampling noise grows if the pair has fewer games than another; an interaction does not.
    squares = residuals**2 * np.maximum(1, counts / counts[a, b])
    masks = [is_fitted]
    for group, partner in (a, b), (b, a):
        masks.append(np.zeros_like(is_fitted))
        masks[-1][group] = is_observed[group]
        masks[-1][group, partner] = False
    variance = max(squares[mask].sum() / max(factors[mask].sum(), 1e-9) for mask in masks)
    return float(residuals[a, b]), float(np.sqrt(variance * factors[a, b]))


def _predict_means(means: Floats, is_fitted: _Mask) -> Floats:
    """Fit `means[a, b] = own effect[a] + opponent effect[b]`, and return the predictions."""
    degrees, fitted_means = np.diag(is_fitted.sum(axis=1)), means * is_fitted
    gram = np.block([[degrees, is_fitted], [is_fitted, degrees]])
    totals = np.concatenate([fitted_means.sum(axis=1), fitted_means.sum(axis=0)])
    own_effects, opponent_effects = np.split(np.linalg.lstsq(gram, totals, rcond=1e-10)[0], 2)
    predictions: Floats = own_effects[:, None] + opponent_effects
    return predictions
