"""Means, intervals and rank ranges over deals. `docs/results.md` explains the method."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

MIN_DEALS = 5
ALPHA = 0.05
_TEST_LEVEL = 0.045  # below ALPHA: on non-normal scores a t test slightly exceeds its level
_RELATIVE_TOLERANCE = 1e-12  # values within this fraction of the maximum compare equal

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class Estimate(Struct, frozen=True):
    """Several groups' means over the same deals."""

    means: Floats
    errors: Floats  # deals by groups, scaled so that errors.T @ errors is the means' covariance
    deal_count: int
    tolerance: float
    step_variance: float = 0.0  # added to each mean's variance in the tests between groups


def compute_score_step(raw_values: Floats) -> float:
    """Return the typical distance between a group's possible values, or 0 if they are continuous.

    `raw_values` is indexed by deal and group. A group's values count as discrete if two are equal.
    """
    gaps = np.diff(np.sort(raw_values, axis=0), axis=0)
    is_tie = gaps <= _RELATIVE_TOLERANCE * np.abs(raw_values).max()
    min_gaps = np.where(is_tie, np.inf, gaps).min(axis=0, initial=np.inf)
    return float(np.median(np.where(is_tie.any(axis=0) & np.isfinite(min_gaps), min_gaps, 0.0)))


def estimate_means(values: Floats, score_step: float = 0.0) -> Estimate:
    """Estimate each group's mean from `values`, indexed by deal and group.

    A few discrete values, such as wins, are often equal by chance, and then understate the
    variance. The tests therefore assume one more deviation of `score_step` for each group.
    """
    deal_count, means = len(values), values.mean(axis=0)
    tolerance = _RELATIVE_TOLERANCE * float(np.abs(values).max())
    scale = float(np.sqrt(deal_count * max(deal_count - 1, 1)))
    return Estimate(
        np.where(np.abs(means) > tolerance, means, 0.0),
        (values - means) / scale,
        deal_count,
        tolerance,
        (score_step / scale) ** 2,
    )


def select_groups(estimate: Estimate, indexes: Sequence[int]) -> Estimate:
    means, errors = estimate.means.take(indexes), estimate.errors.take(indexes, axis=1)
    return replace(estimate, means=means, errors=errors)


def compute_margins(estimate: Estimate, level_share: float = 1.0) -> Floats | None:
    """Return the half-width of each mean's 95% t interval, or None below `MIN_DEALS`."""
    if estimate.deal_count < MIN_DEALS:
        return None
    errors = np.linalg.norm(estimate.errors, axis=0)
    quantile = stdtrit(estimate.deal_count - 1, 1 - level_share * ALPHA / 2)
    return np.where(errors > estimate.tolerance, errors * quantile, 0.0)


def estimate_paired_difference(
    differences: Sequence[float], level_share: float = 1.0
) -> tuple[float, float | None, float | None]:
    """Return the mean of `differences`, one per deal, and the bounds of its 95% interval."""
    estimate = estimate_means(np.array(differences, float)[:, None])
    mean, margin = float(estimate.means[0]), compute_margins(estimate, level_share)
    if margin is None:
        return mean, None, None
    return mean, mean - float(margin[0]), mean + float(margin[0])


def _compute_leads(estimate: Estimate, lower_is_better: bool) -> Floats:
    """Return by how much each row's mean is better than each column's, or 0 if it is not."""
    leads = np.subtract.outer(estimate.means, estimate.means) * (-1 if lower_is_better else 1)
    return np.where(leads > estimate.tolerance, leads, 0.0)


def compute_ranks(estimate: Estimate, lower_is_better: bool) -> Ints:
    """Rank the means, with 1 for the best. Equal means share the better rank."""
    better_count: Ints = np.count_nonzero(_compute_leads(estimate, lower_is_better), axis=0)
    return better_count + 1


def compute_rank_ranges(
    estimate: Estimate, lower_is_better: bool, level_share: float = 1.0
) -> tuple[Ints, Ints] | None:
    """Return each group's best and worst rank, with 95% simultaneous confidence.

    Every ordered pair of groups gets a one-sided paired t test, and Holm's method combines them.
    `level_share` is the fraction of the error level that this analysis may spend.
    """
    if estimate.deal_count < MIN_DEALS:
        return None
    group_count, leads = len(estimate.means), _compute_leads(estimate, lower_is_better)
    covariance = estimate.errors.T @ estimate.errors
    variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    winners, losers = leads.nonzero()
    errors = np.sqrt(variances[winners, losers].clip(0) + 2 * estimate.step_variance)
    p_values = stdtr(
        estimate.deal_count - 1, -leads[winners, losers] / np.maximum(errors, estimate.tolerance)
    )
    order = p_values.argsort()
    remaining_counts = group_count * (group_count - 1) - np.arange(len(p_values))
    is_significant = p_values[order] * remaining_counts <= level_share * _TEST_LEVEL
    rejected = order[np.logical_and.accumulate(is_significant)]
    return (
        1 + np.bincount(losers[rejected], minlength=group_count),
        group_count - np.bincount(winners[rejected], minlength=group_count),
    )


def estimate_standard_scores(values: Floats, score_step: float = 0.0) -> Estimate:
    """Subtract each deal's mean from `values`, and divide by the root mean square residual."""
    leads: Floats = values - values.mean(axis=1, keepdims=True)
    scale = float(np.sqrt(np.mean(leads**2)))
    if scale <= _RELATIVE_TOLERANCE * np.abs(values).max():
        return estimate_means(np.zeros_like(leads))
    return estimate_means(leads / scale, score_step / scale)


def average_estimates(estimates: Sequence[Estimate], repeats: Sequence[Ints]) -> Estimate:
    """Average `estimates` of the same groups. Rows with equal `repeats` may be correlated."""
    errors = np.zeros(
        (max(deal_indexes.max() for deal_indexes in repeats) + 1, len(estimates[0].means))
    )
    for estimate, deal_indexes in zip(estimates, repeats, strict=True):
        errors[deal_indexes] += estimate.errors / len(estimates)
    tolerance = max(estimate.tolerance for estimate in estimates)
    means = np.mean([estimate.means for estimate in estimates], axis=0)
    deal_count = min(estimate.deal_count for estimate in estimates)
    step_variance = sum(estimate.step_variance for estimate in estimates) / len(estimates) ** 2
    means = np.where(np.abs(means) > tolerance, means, 0.0)
    return Estimate(means, errors, deal_count, tolerance, step_variance)
