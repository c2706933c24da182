"""A store that tourney 0.1.0 published is frozen, with the standings that it published."""

import pytest

from orchestrator.cli.commands.run import run_tournaments
from orchestrator.reporting.csv_export import STANDINGS_FILE
from orchestrator.services.freezing import list_published_tournaments
from orchestrator.services.publication_upgrade import BACKUP_FILE, upgrade_publications
from orchestrator.services.run_scope import RunOptions
from orchestrator.storage.store import Store
from tests.harness import course

KEY_COLUMNS = "tournament", "configuration", "role", "metric", "group"
VALUE_COLUMNS = "games", "mean", "ci_low", "ci_high", "rank", "faults"


def read_standings(directory, columns):
    """Return the values of `columns` by key, for the groups that played."""
    return {
        tuple(row[column] for column in KEY_COLUMNS): [row[column] for column in columns]
        for row in course.read_csv_rows(directory, STANDINGS_FILE)
        if row["mean"]
    }


def test_report_keeps_published_standings_except_ranges_of_fixed_sample(cli, released_course):
    directory = released_course / "published"
    original_file = (directory / STANDINGS_FILE).read_bytes()
    expected_values = read_standings(directory, VALUE_COLUMNS)
    published_ranges = read_standings(directory, ["rank_best", "rank_worst"])
    assert "sampled: The ranks are as published" in cli("report", directory).stderr
    assert read_standings(directory, VALUE_COLUMNS) == expected_values
    assert read_standings(directory, ["rank_best", "rank_worst"]) == {
        key: ["", ""] if key[0] == "sampled" else rank_range
        for key, rank_range in published_ranges.items()
    }
    assert (directory / BACKUP_FILE).read_bytes() == original_file


def test_run_keeps_published_games_of_older_rules(released_course, capsys):
    directory, file = released_course / "published", released_course / "tournaments.yaml"
    expected_values = read_standings(directory, VALUE_COLUMNS)
    expected_ids = [row["game_id"] for row in course.read_csv_rows(directory)]
    assert run_tournaments(file, RunOptions(out=directory, only=["mapset"]))
    output = capsys.readouterr().err
    assert "mapset is published and frozen" in output and "the game's version changed" in output
    assert read_standings(directory, VALUE_COLUMNS) == expected_values
    assert [row["game_id"] for row in course.read_csv_rows(directory)] == expected_ids


@pytest.mark.parametrize("content", [None, b"", b"group;grade\n\xe9;100\n", b"group\na,b\n"])
def test_upgrade_publications_adds_note_when_standings_cannot_be_restored(released_course, content):
    directory = released_course / "published"
    (directory / STANDINGS_FILE).unlink()
    if content is not None:
        (directory / STANDINGS_FILE).write_bytes(content)
    upgrade_publications(directory)
    with Store.open_for_reading(directory) as store:
        assert "may differ" in store.read_publications()["defaults"].note


def test_upgrade_publications_does_not_freeze_unpublished_store(released_course):
    upgrade_publications(released_course / "results")
    with Store.open_for_reading(released_course / "results") as store:
        assert list_published_tournaments(store) == []
