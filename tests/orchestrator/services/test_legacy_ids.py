"""`tourney run` on the stores of the first release, which test_released_stores.py describes."""

import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from engines import catalog
from orchestrator.model.schedule import Schedule
from orchestrator.services.legacy_ids import apply_legacy_ids, load_legacy_ids, save_legacy_ids
from orchestrator.storage.store import Store
from orchestrator.submissions.builder import Build
from orchestrator.submissions.detection import detect_build_spec
from orchestrator.submissions.harness import (
    SDK_VERSIONS,
    compute_harness_id,
    is_legacy_id,
    matches_legacy_harness,
)
from orchestrator.submissions.loader import hash_files, read_submission_files
from tests.harness import course

UNSAMPLED = ["gossip", "languages", "defaults"]
SKITTLES = catalog.load("skittles")


def run_course(directory, *options):
    script = Path(__file__).parents[1] / "run_on_recorded_runtime.py"
    command = [sys.executable, script, "run", "tournaments.yaml", *options]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=280)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stderr


def read_results(directory):
    columns = "game_id", "group", "score", "status"
    return {tuple(row[column] for column in columns) for row in course.read_csv_rows(directory)}


def test_run_keeps_every_unsampled_gossip_and_skittles_game(released_course):
    expected = read_results(released_course / "results")
    for _ in range(2):  # the second run reads the schedule that the first one stored
        output = run_course(released_course, *(f"--only={name}" for name in UNSAMPLED))
        assert "0 games to play, 40 kept" in output
        assert read_results(released_course / "results") == expected


def test_run_keeps_every_game_of_a_published_store(released_course):
    expected = read_results(released_course / "published")
    output = run_course(released_course, "--out", "published")
    assert "0 games to play" in output
    assert read_results(released_course / "published") == expected


def apply_to_python_group(directory, game=SKITTLES, **spec_changes):
    """Return the harness id of the group `python` after `apply_legacy_ids`."""
    files = read_submission_files(directory / "submissions/skittles/python")
    spec = replace(detect_build_spec(game, files), **spec_changes)
    harness_id = compute_harness_id(game, spec)
    matches_legacy = matches_legacy_harness(game, spec)
    build = Build("key", hash_files(files), harness_id, spec, b"", matches_legacy)
    with Store.open_for_reading(directory / "results") as store:
        stored = next(c for c in store.read_schedule().configurations if c.tournament == "defaults")
        legacy_ids = load_legacy_ids(store)
    entrants = {"python": replace(stored.entrants["python"], harness=harness_id)}
    [applied] = apply_legacy_ids([replace(stored, entrants=entrants)], [build], legacy_ids)
    return applied.entrants["python"].harness


@pytest.mark.parametrize("change", ["selection", "game SDK", "shared SDK"])
def test_apply_legacy_ids_skips_a_changed_harness(released_course, monkeypatch, change):
    assert is_legacy_id(apply_to_python_group(released_course))
    if change == "shared SDK":
        monkeypatch.setitem(SDK_VERSIONS, "python", 2)
    game = replace(SKITTLES, sdk_version=2) if change == "game SDK" else SKITTLES
    applied = apply_to_python_group(released_course, game, selection_changed=change == "selection")
    assert not is_legacy_id(applied)


def test_save_legacy_ids_keeps_those_of_submissions_that_leave_the_schedule(released_course):
    with Store.open_for_writing(released_course / "results") as store:
        expected = load_legacy_ids(store)
        save_legacy_ids(store)
        store.write_schedule(Schedule("seed", []))
        assert len(expected) == 11
        assert load_legacy_ids(store) == expected
