"""`repeats: auto` and `--budget` through the command, with real workers and a real store."""

from orchestrator.model.schedule import StopReason
from orchestrator.storage.store import Store
from tests.harness.course import RunProcess, read_csv_rows, write_course

SKITTLES = {"game": "skittles", "repeats": "auto", "max_games": 120}
ONE_COLOR = {"players": 2, "packet": 5, "colors": 1}  # `taster` and `trader` play alike


def test_run_stops_settled_configuration_and_continues_capped_one(tmp_path):
    results_directory = tmp_path / "results"
    clear = SKITTLES | {"params": ONE_COLOR, "groups": ["taster"]}

    def run_course(max_games, *options):
        tied = SKITTLES | {"params": ONE_COLOR, "max_games": max_games}
        path = write_course(tmp_path, {"clear": clear, "tied": tied}, sandbox="native", preload=[])
        process = RunProcess(path, results_directory, *options)
        process.wait_for_exit()
        with Store.open_for_reading(results_directory) as store:
            configurations = store.read_schedule().configurations
        return process.output, [(c.stop_reason, c.final_deal_counts) for c in configurations]

    output, stops = run_course(60)
    assert stops == [(StopReason.SETTLED, (8,)), (StopReason.MAX_GAMES, (10,))]
    assert "clear: 1 configuration settled" in output
    assert "Provisional" not in output

    output, stops = run_course(120, "--budget", "1s")  # too short to start a worker
    assert stops == [(StopReason.SETTLED, (8,)), (StopReason.BUDGET, (10,))]

    output, stops = run_course(120, "--budget", "1h", "--workers", "1")
    assert stops == [(StopReason.SETTLED, (8,)), (StopReason.MAX_GAMES, (10, 20))]
    assert "Up to 60 games to play, 68 kept" in output
    assert len({row["game_id"] for row in read_csv_rows(results_directory)}) == 128


def test_run_ends_validation_with_the_budget_and_keeps_passed_checks(tmp_path):
    tournament = SKITTLES | {"params": ONE_COLOR, "limits": {"start_seconds": 600}}
    path = write_course(tmp_path, {"skittles": tournament}, sandbox="native", preload=[])
    player_path = tmp_path / "submissions/skittles/trader/player.py"
    player_path.write_text(f"import time\ntime.sleep(500)\n{player_path.read_text()}")
    process = RunProcess(path, tmp_path / "results", "--budget", "12s")
    process.wait_for_exit()
    assert "The budget ended during validation, after 2 valid submissions" in process.output
    assert process.find_leaks(with_docker=False) == []
    with Store.open_for_reading(tmp_path / "results") as store:
        assert len(store.read_startup_checks()) == 2
