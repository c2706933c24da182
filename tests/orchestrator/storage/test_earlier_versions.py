"""Stored games of Map that Set version 1 are played back under version 1's scoring rule.

The first release wrote `stores/format-1-mapset`. In its one game the rounds cost 12, 3 and 3, and
the adversary crashes after the first. The guesser scores 6 in version 1 and 12 in version 2.
"""

import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from engines import catalog
from orchestrator.reporting.replay_page import render_stored_replay
from orchestrator.storage.store import Store

GAME_ID = "g9ced9cf240a2f7657183"


@pytest.fixture
def results_directory(tmp_path):
    return shutil.copytree(
        Path(__file__).parents[1] / "stores/format-1-mapset", tmp_path / "results"
    )


def supersede_games(results_directory):
    game = catalog.load("mapset")
    with Store.open_for_writing(results_directory) as store:
        schedule = store.read_schedule()
        [configuration] = schedule.configurations
        setup = replace(
            configuration.setup, version=game.version, rules=catalog.compute_rules_hash(game)
        )
        store.write_schedule(
            replace(schedule, configurations=[replace(configuration, setup=setup)])
        )


@pytest.mark.parametrize("is_superseded", [False, True])
def test_verify_uses_the_stored_version(cli, results_directory, is_superseded):
    if is_superseded:
        supersede_games(results_directory)
    assert cli("verify", results_directory).stdout == "1 games verified, 0 differ\n"


def test_replay_shows_the_stored_score(results_directory):
    with Store.open_for_reading(results_directory) as store:
        page = render_stored_replay(store, GAME_ID)
    assert ">6.00<" in page
    assert ">12.00<" not in page


@pytest.mark.usefixtures("docker")
def test_rerun_plays_the_current_version_with_a_warning(cli, results_directory):
    result = cli("rerun", GAME_ID, "--results", results_directory)
    assert "rules have changed" in result.stderr
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["guesser", "guesser", "ok", "ok", "6.00", "12.00"] in rows
