import os
import shutil

import msgspec
import pytest

from engines import catalog
from orchestrator.errors import UserError
from orchestrator.model.game_ids import GameSequence
from orchestrator.reporting.group_pages import (
    MAX_REPLAYS_PER_STATUS,
    escape_directory_name,
    write_group_pages,
)
from orchestrator.reporting.replay_page import render_stored_replay
from orchestrator.storage.store import Store
from tests.harness.scripted_games import create_configuration

GROUPS = ["ann", "bob", "cy"]
SMALL_PARAMS = {"players": 2, "packet": 4, "colors": 2}


def inject_faults(seat, scheduled_game):
    """Give every seat a log. Make bob time out in repeat 0 and crash in the others."""
    seat.log = f"log of {seat.group}"
    if seat.group == "bob":
        seat.status = "crash" if scheduled_game.repeat else "timeout"
        seat.message = f"{seat.status} number {scheduled_game.repeat}"


def list_files(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def test_write_group_pages_lists_results_and_faults_with_replays(play_games, open_page):
    skittles = create_configuration("skittles", SMALL_PARAMS, GROUPS)
    store, schedule, aggregators = play_games(skittles, modify_seat=inject_faults)
    directories = write_group_pages(store, schedule, aggregators)
    assert directories == [store.directory / "groups" / group for group in GROUPS]

    tab = open_page(directories[1] / "index.html")
    standing = next(row for row in aggregators[0].compute_standings() if row.group == "bob")
    assert f"{standing.mean:.2f}" in tab.inner_text(".group-standings")
    assert tab.locator("#faults h3").all_inner_texts() == [
        "Crash in 16 games",
        "Timeout in 4 games",
    ]
    expected_commands = {
        f"tourney replay {scheduled_game.id} --results ."
        for scheduled_game in GameSequence(schedule.seed, skittles)
        if "bob" in scheduled_game.groups
    }
    assert set(tab.locator("#faults td code").all_text_contents()) == expected_commands
    assert tab.locator("#crash pre").all_text_contents() == ["log of bob"] * 4
    assert tab.locator("#crash a").count() == MAX_REPLAYS_PER_STATUS
    tab.click("#timeout a")
    tab.wait_for_selector(".friends")

    tab = open_page(directories[0] / "index.html")
    assert "No faults" in tab.inner_text("#faults")
    tab.get_by_text("Printed output").click()
    assert tab.inner_text("pre") == "log of ann"


def test_write_group_pages_exports_standalone_store_without_other_groups_data(play_games, tmp_path):
    skittles = create_configuration("skittles", SMALL_PARAMS, GROUPS)
    excluded_submissions = {"gossip/ann": "reason of ann", "gossip/dee": "reason of dee"}
    store, schedule, aggregators = play_games(
        skittles, modify_seat=inject_faults, excluded_submissions=excluded_submissions
    )
    ann, *_, dee = write_group_pages(store, schedule, aggregators)
    assert "reason of dee" in (dee / "index.html").read_text("utf-8")
    assert list_files(ann) == {"index.html", "output.html", "store.sqlite"}
    content = b"".join(path.read_bytes() for path in ann.iterdir())
    assert b"reason of ann" in content
    for secret in "reason of dee", "log of bob", "log of cy", "crash number", schedule.seed:
        assert secret.encode() not in content

    game_ids = {
        scheduled_game.id
        for scheduled_game in GameSequence(schedule.seed, skittles)
        if "ann" in scheduled_game.groups
    }
    with Store.open_for_reading(shutil.copytree(ann, tmp_path / "copy")) as group_store:
        assert set(group_store.iter_game_ids()) == game_ids
        assert (
            group_store.read_schedule().seed,
            group_store.read_schedule().excluded_submissions,
        ) == ("", {})
        assert [len(list(group_store.iter_logs(group))) for group in GROUPS] == [
            len(game_ids),
            0,
            0,
        ]
        assert render_stored_replay(group_store, min(game_ids)[:12]) == render_stored_replay(
            store, min(game_ids)
        )


def test_write_group_pages_applies_umask_to_all_files(play_games):
    previous_umask = os.umask(0o022)
    try:
        [ann, _] = write_group_pages(
            *play_games(create_configuration("skittles", SMALL_PARAMS, GROUPS[:2]))
        )
    finally:
        os.umask(previous_umask)
    assert {path.stat().st_mode & 0o777 for path in ann.iterdir()} == {0o644}


def test_write_group_pages_removes_stale_files_and_keeps_staff_files(play_games):
    ann, _, _ = write_group_pages(
        *play_games(
            create_configuration("skittles", SMALL_PARAMS, GROUPS), modify_seat=inject_faults
        )
    )
    (ann / "grade.txt").write_text("A")
    next_configuration = create_configuration(
        "skittles", SMALL_PARAMS | {"packet": 3}, GROUPS[:2], repeats=1
    )
    _, bob = write_group_pages(*play_games(next_configuration))
    assert sorted(ann.parent.iterdir()) == [ann, bob]
    assert list_files(ann) == {"index.html", "store.sqlite", "grade.txt"}
    assert list_files(bob) == {"index.html", "store.sqlite"}
    assert "No faults" in (bob / "index.html").read_text("utf-8")
    with Store.open_for_reading(bob) as group_store:
        assert group_store.count_games() == 2


def test_write_group_pages_omits_logs_of_fixed_player_with_same_name(play_games):
    def set_role_log(seat, scheduled_game):
        seat.log = f"log of the {seat.role}"

    mapset = create_configuration("mapset", {"n": 2, "rounds": 1}, ["bob"], fixed="ann")
    assert [
        directory.name
        for directory in write_group_pages(*play_games(mapset, modify_seat=set_role_log))
    ] == ["bob"]
    ann, _ = write_group_pages(
        *play_games(mapset, create_configuration("skittles", SMALL_PARAMS, GROUPS[:2]))
    )
    with Store.open_for_reading(ann) as group_store:
        assert list(group_store.iter_logs("ann")) == []


def test_write_group_pages_escapes_names_logs_and_reasons(play_games, open_page, injection):
    text = f"</pre></details>\n{injection}"

    def inject_crash(seat, scheduled_game):
        seat.status, seat.log, seat.message = "crash", text, text

    skittles = create_configuration("skittles", SMALL_PARAMS, ["..", injection], repeats=1)
    store, schedule, aggregators = play_games(
        skittles, modify_seat=inject_crash, excluded_submissions={f"gossip/{injection}": text}
    )
    directories = write_group_pages(store, schedule, aggregators)
    assert set(directories) == set((store.directory / "groups").iterdir())
    tab = open_page(directories[1] / "index.html")
    assert tab.title() == f"Results of {injection}"
    assert tab.locator("pre").all_text_contents() == [text] * 3
    assert tab.locator("img, script").count() == 0


def test_escape_directory_name_returns_unique_safe_names():
    names = ["", ".", "..", "%2E", "a/b", "a%2Fb", "a\\b", "a\nb", "%" * 255, "%" * 254, "é" * 127]
    directories = {escape_directory_name(name) for name in names}
    assert len(directories) == len(names)
    for name in directories:
        assert name.isprintable() and "/" not in name and name[0] != "."
        assert len(name.encode()) <= 255
    assert escape_directory_name("Zoë & co. 2") == "Zoë & co. 2"


def test_write_group_pages_rebases_path_of_external_game(play_games):
    path = os.path.relpath(catalog.load("skittles").directory, play_games()[0].directory)
    skittles = create_configuration("skittles", SMALL_PARAMS, GROUPS[:2], repeats=1)
    [ann, _] = write_group_pages(
        *play_games(skittles, game_directories={"skittles": path, "other": "elsewhere"})
    )
    with Store.open_for_reading(ann) as group_store:
        assert list(group_store.read_schedule().game_directories) == ["skittles"]
        assert group_store.load_game("skittles").title == "Skittles"


def test_write_group_pages_skips_replays_of_other_game_version(play_games):
    skittles = create_configuration("skittles", SMALL_PARAMS, GROUPS[:2], repeats=1)
    setup = msgspec.structs.replace(skittles.setup, version=0)
    store, schedule, aggregators = play_games(
        msgspec.structs.replace(skittles, setup=setup), modify_seat=inject_faults
    )
    assert list_files(write_group_pages(store, schedule, aggregators)[1]) == {
        "index.html",
        "store.sqlite",
    }
    with pytest.raises(UserError, match="played with version 0 of skittles"):
        render_stored_replay(store, next(store.iter_game_ids()))
