"""When `repeats: auto` analyzes its results, and each analysis's share of the error level.

The shares of all analyses that a configuration can ever have sum to 1, so by the union bound the
error level holds for all of them together. `docs/results.md` explains the method.
"""

from collections.abc import Sequence

from orchestrator.model.schedule import Configuration, StopReason

FIRST_ANALYSIS_DEALS = 8  # the later interim analyses are at its doublings

_EQUAL_INTERIM_COUNT, _INTERIM_SHARE = 8, 0.025
_LATE_INTERIM_TOTAL = 0.05
_FIRST_FINAL_SHARE, _LATER_FINAL_TOTAL = 0.5, 0.25


def get_next_analysis(deal_count: int) -> int:
    """Return the deal count of the first interim analysis after `deal_count`."""
    return FIRST_ANALYSIS_DEALS << (deal_count // FIRST_ANALYSIS_DEALS).bit_length()


def get_interim_share(deal_count: int) -> float:
    """Return the share of the last interim analysis at or before `deal_count`."""
    late_index = (deal_count // FIRST_ANALYSIS_DEALS).bit_length() - _EQUAL_INTERIM_COUNT
    return _split_share(_LATE_INTERIM_TOTAL, late_index) if late_index > 0 else _INTERIM_SHARE


def get_level_share(configuration: Configuration, deal_count: int) -> float:
    """Return the share for the standings of `configuration` over `deal_count` complete deals."""
    if not configuration.is_auto:
        return 1.0
    if _has_stopped(configuration, deal_count) and configuration.stop_reason != StopReason.SETTLED:
        return _get_final_share(_count_earlier_finals(configuration))
    return get_interim_share(deal_count)


def get_overall_share(deal_counts: Sequence[tuple[Configuration, int]]) -> float:
    """Return the share for `overall`, which has a final analysis whenever a run ends."""
    if not deal_counts[0][0].is_auto:
        return 1.0
    if not all(_has_stopped(*entry) for entry in deal_counts):
        return _INTERIM_SHARE
    return _get_final_share(max(_count_earlier_finals(each) for each, _ in deal_counts))


def _has_stopped(configuration: Configuration, deal_count: int) -> bool:
    return configuration.stop_reason is not None and deal_count == configuration.repeats


def _count_earlier_finals(configuration: Configuration) -> int:
    return configuration.final_deal_counts.index(configuration.repeats)


def _get_final_share(index: int) -> float:
    return _split_share(_LATER_FINAL_TOTAL, index) if index else _FIRST_FINAL_SHARE


def _split_share(total: float, number: int) -> float:
    """Return term `number`, from 1, of an infinite series that sums to `total`."""
    return total / (number * (number + 1))
