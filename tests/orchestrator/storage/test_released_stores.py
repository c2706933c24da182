"""`stores/` holds the output of each released format, as that release wrote it. Never rewrite one.

`format-1-course.tar.xz` holds a course (`tournaments.yaml`, `submissions/`), its `results/`, a copy
of them after `tourney publish` (`published/`), and the directory of the group `python` (`group/`).
"""

import shutil
from pathlib import Path

import pytest

from orchestrator.storage.store import Store
from tests.harness import course

STORES = Path(__file__).parents[1] / "stores"


def list_game_ids(directory, **columns):
    rows = [row for row in course.read_csv_rows(directory) if columns.items() <= row.items()]
    return sorted({row["game_id"] for row in rows})


def read_score_set(directory):
    columns = "game_id", "group", "role", "score", "status"
    return {tuple(row[column] for column in columns) for row in course.read_csv_rows(directory)}


def test_format_1_store_with_faults_supports_every_command(cli, tmp_path):
    released = STORES / "format-1"
    shutil.copy(released / "store.sqlite", tmp_path)
    cli("report", tmp_path)
    assert course.read_scores(tmp_path) == course.read_scores(released)
    game_ids = list_game_ids(released)
    assert f"{len(game_ids)} games verified, 0 differ" in cli("verify", tmp_path).stdout
    cli("replay", game_ids[0], "--results", tmp_path, "--out", tmp_path / "game.html")
    cli("publish", tmp_path)
    assert "a bug of its own" in (tmp_path / "groups/crasher/index.html").read_text()


@pytest.mark.parametrize("name", ["results", "published"])
def test_report_keeps_every_game_id_and_score(cli, released_course, name):
    directory = released_course / name
    expected = read_score_set(directory)
    (directory / "games.csv").unlink()
    cli("report", directory)
    assert read_score_set(directory) == expected


@pytest.mark.parametrize(("name", "count"), [("results", 100), ("published", 100), ("group", 64)])
def test_verify_checks_every_game(cli, released_course, name, count):
    assert f"{count} games verified, 0 differ" in cli("verify", released_course / name).stdout


@pytest.mark.parametrize(
    ("name", "tournament", "group"),
    [
        ("results", "gossip", "classroom"),
        ("results", "mapset", "quitter"),
        ("published", "sampled", "cpp"),
        ("group", "mapset", "python"),
    ],
)
def test_replay_accepts_an_old_id(cli, released_course, name, tournament, group):
    game_id = list_game_ids(released_course / "results", tournament=tournament, group=group)[0]
    page = released_course / "replay.html"
    cli("replay", game_id, "--results", released_course / name, "--out", page)
    assert game_id in page.read_text()


@pytest.mark.parametrize(
    ("name", "tournament"), [("results", "languages"), ("published", "gossip")]
)
def test_rerun_reproduces_the_stored_result(cli, released_course, name, tournament):
    game_id = list_game_ids(released_course / name, tournament=tournament)[0]
    output = cli("rerun", game_id, "--results", released_course / name)
    assert "The result is the same." in output.stdout
    assert "changed" not in output.stderr


def test_rerun_of_a_groups_directory_takes_the_code_from_options(cli, released_course):
    game_id = list_game_ids(released_course / "results", tournament="defaults", group="python")[0]
    with Store.open_for_reading(released_course / "group") as store:
        groups = store.read_game(game_id).provenance.scheduled_game.groups
    options = [f"--player={group}=submissions/skittles/{group}" for group in groups]
    output = cli("rerun", game_id, "--results", "group", *options, cwd=released_course)
    assert "The result is the same." in output.stdout
