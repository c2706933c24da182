import pytest

from orchestrator.model.results import CurveSeries
from orchestrator.reporting import game_charts
from orchestrator.reporting.game_charts import build_game_charts, compute_mean_curve
from tests.harness.scripted_games import create_configuration


def test_compute_mean_curve_averages_series_that_reach_each_x():
    series = [CurveSeries("c", "g", "r", 2, [0, 2]), CurveSeries("c", "g", "r", 3, [2, 4, 9])]
    assert compute_mean_curve(series) == [[0, 1, 2], [1, 3, 9]]
    assert compute_mean_curve([CurveSeries("c", "g", "r", 10, [1, 5])]) == [[2, 7], [1, 5]]


@pytest.mark.parametrize(("max_series", "expected_count"), [(8, 4), (30, 12), (1000, 30)])
def test_build_game_charts_reads_bounded_sample(
    max_series, expected_count, play_games, monkeypatch
):
    monkeypatch.setattr(game_charts, "MAX_SAMPLED_SERIES", max_series)
    mapset = create_configuration("mapset", {"n": 2, "rounds": 2}, ["ann", "bob", "cy"])
    store, schedule, [aggregator] = play_games(mapset)
    charts = build_game_charts(store, schedule.seed, aggregator)
    assert {chart["game_count"] for chart in charts} == {expected_count}
