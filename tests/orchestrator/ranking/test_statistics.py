import numpy as np
import pytest

from orchestrator.ranking import statistics

T_4 = 2.776445  # the 97.5% point of Student's t with 4 degrees of freedom


def list_rank_ranges(values, lower_is_better=False):
    best, worst = statistics.compute_rank_ranges(statistics.estimate_means(values), lower_is_better)
    return list(zip(best, worst, strict=True))


def test_estimate_paired_difference_needs_five_deals_for_interval():
    margin = T_4 * np.sqrt(2.5 / 5)
    assert statistics.estimate_paired_difference([1, 2, 3, 4, 5]) == pytest.approx(
        (3, 3 - margin, 3 + margin)
    )
    assert statistics.estimate_paired_difference([1, 2, 3, 4]) == (2.5, None, None)
    assert statistics.estimate_paired_difference([7]) == (7, None, None)
    assert statistics.estimate_paired_difference([0] * 5) == (0, 0, 0)


@pytest.mark.parametrize(("t", "expected"), [(2.87, [(1, 2), (1, 2)]), (2.89, [(1, 1), (2, 2)])])
def test_compute_rank_ranges_matches_paired_t_test(t, expected):
    """With 4 degrees of freedom, a two-sided p of 4.5% lies at t = 2.880."""
    deal_effects = np.array([900.0, 5, 300, 40, 7000])
    lead = np.arange(-2, 3) + t * np.sqrt(2.5 / 5)
    assert list_rank_ranges(np.stack([deal_effects + lead, deal_effects], axis=1)) == expected


def test_compute_rank_ranges_overlap_for_close_means():
    values = np.array([50, 20, 20.1, 0]) + np.random.default_rng(0).normal(size=(10, 4))
    assert list_rank_ranges(values) == [(1, 1), (2, 3), (2, 3), (4, 4)]
    assert list_rank_ranges(values, lower_is_better=True) == [(4, 4), (2, 3), (2, 3), (1, 1)]


def test_compute_ranks_ignores_rounding_error():
    values = np.tile([0.1 + 0.2, 0.3, 0.2], (6, 1))
    assert list(statistics.compute_ranks(statistics.estimate_means(values), False)) == [1, 1, 3]
    assert list_rank_ranges(values) == [(1, 2), (1, 2), (3, 3)]


def test_estimate_standard_scores_ignores_scale_and_shift():
    values = np.random.default_rng(0).normal(size=(8, 3))
    scaled = statistics.estimate_standard_scores(values * 400 - 1e4, 400)
    expected = statistics.estimate_standard_scores(values, 1)
    assert scaled.means == pytest.approx(expected.means)
    assert scaled.errors == pytest.approx(expected.errors)
    assert scaled.step_variance == pytest.approx(expected.step_variance)
    assert not statistics.estimate_standard_scores(np.tile([0.1 + 0.2, 0.3], (4, 1))).means.any()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([[1, -1], [-1, 1], [1, -1]], 2),
        ([[1.5, 2.5], [1.7, 2.1], [1.2, 2.9]], 0),
        ([[10, 20], [10, 20], [10, 20]], 0),
        ([[10, 20, 30], [10, 20, 0], [10, 20, 30]], 0),
        ([[10, 20]], 0),
    ],
    ids=["wins", "continuous", "constant", "one crash", "one deal"],
)
def test_compute_score_step(values, expected):
    assert statistics.compute_score_step(np.array(values, float)) == expected


def test_average_estimates_narrows_only_over_disjoint_deals():
    estimate = statistics.estimate_means(np.random.default_rng(0).normal(size=(6, 2)))
    shared = statistics.average_estimates([estimate, estimate], [np.arange(6), np.arange(6)])
    disjoint = statistics.average_estimates([estimate, estimate], [np.arange(6), np.arange(6, 12)])
    assert statistics.compute_margins(shared) == pytest.approx(statistics.compute_margins(estimate))
    assert statistics.compute_margins(disjoint) == pytest.approx(
        statistics.compute_margins(estimate) / np.sqrt(2)
    )
