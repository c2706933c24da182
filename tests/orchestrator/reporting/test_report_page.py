import base64
import gzip
import re

import pytest

from orchestrator.ranking.overall import compute_overall_standings
from orchestrator.reporting.report_page import write_report
from tests.harness.scripted_games import create_configuration

GROUPS = ["ann", "bob", "cy"]
SMALL_PARAMS = {"players": 2, "packet": 6, "colors": 2}


def find_card(tab, title):
    return tab.locator(".card", has=tab.get_by_role("heading", name=title, exact=True))


def read_column(table, position):
    return table.locator(f"tbody tr > :nth-child({position})").all_inner_texts()


def assert_no_invalid_values(tab):
    assert not re.search("NaN|undefined|Infinity|null", tab.inner_html("main"))


def test_write_report_shows_standings_of_selected_configuration_and_metric(play_games, open_page):
    def add_bonuses(seat, scheduled_game):
        seat.score += 100 * (seat.group == "cy")
        seat.metrics["enjoyment"] += 100 * (seat.group == "bob")

    grid = [create_configuration("skittles", SMALL_PARAMS | {"packet": p}, GROUPS) for p in (6, 12)]
    store, schedule, aggregators = play_games(*grid, modify_seat=add_bonuses)
    tab = open_page(write_report(store, schedule, aggregators))
    expected = [
        row.group for row in compute_overall_standings(aggregators) if row.metric == "score"
    ]
    assert read_column(find_card(tab, "Overall standings"), 2) == expected
    assert expected[0] == "cy"

    tab.select_option(".metric", "enjoyment")
    tab.get_by_role("button", name=grid[1].name).click()
    best = next(row for row in aggregators[1].compute_standings() if row.metric == "enjoyment")
    cells = find_card(tab, "Standings").locator("tbody tr").first.locator("td").all_inner_texts()
    assert cells[:4] == ["1", "bob", "1", f"{best.mean:.1f} ± {best.ci_high - best.mean:.1f}"]
    assert find_card(tab, "Mean enjoyment against packet").locator("circle").count() == 6
    assert find_card(tab, "Own against friends' enjoyment").locator("circle").count() == 3
    assert find_card(tab, "Pairwise means").locator("td[title]").count() == 6

    tab.select_option("#highlight", "ann")
    assert find_card(tab, "Mean enjoyment against packet").locator(".dimmed").count() == 2
    assert_no_invalid_values(tab)


def test_write_report_ranks_each_role_in_its_direction(play_games, open_page):
    def set_descending_scores(seat, scheduled_game):
        seat.score = 10 - GROUPS.index(seat.group)

    mapset = create_configuration("mapset", {"n": 3, "rounds": 3}, GROUPS)
    tab = open_page(write_report(*play_games(mapset, modify_seat=set_descending_scores)))
    assert read_column(find_card(tab, "Standings: guesser"), 2) == GROUPS[::-1]
    assert "Lower is better" in find_card(tab, "Standings: guesser").inner_text()
    assert read_column(find_card(tab, "Standings: adversary"), 2) == GROUPS
    matrix = find_card(tab, "Pairwise means: guesser")
    assert "0.85" in matrix.get_by_title("cy with ann: 8.00").get_attribute("style")
    assert "0.05" in matrix.get_by_title("ann with cy: 10.00").get_attribute("style")
    assert (
        "all groups (identical)" in find_card(tab, "Learning over a series: guesser").inner_text()
    )


def test_write_report_omits_fixed_players(play_games, open_page):
    mapset = create_configuration("mapset", {"n": 3, "rounds": 1}, GROUPS, fixed="staff")
    tab = open_page(write_report(*play_games(mapset)))
    assert find_card(tab, "Standings: guesser").count() == 1
    assert "staff" not in tab.inner_text("body")
    assert_no_invalid_values(tab)


@pytest.mark.parametrize("score", [0, -3.5])
def test_write_report_gives_equal_scores_the_same_rank(score, play_games, open_page):
    def set_equal_scores(seat, scheduled_game):
        seat.score, seat.cpu_seconds = score, 0

    grid = [create_configuration("skittles", SMALL_PARAMS | {"packet": p}, GROUPS) for p in (2, 3)]
    tab = open_page(write_report(*play_games(*grid, modify_seat=set_equal_scores)))
    assert read_column(find_card(tab, "Overall standings"), 1) == ["1", "1", "1"]
    assert_no_invalid_values(tab)


def test_write_report_omits_interval_for_single_game(play_games, open_page):
    solo = create_configuration("gossip", {"turns": 1}, ["ann"], size=1, repeats=1)
    tab = open_page(write_report(*play_games(solo)))
    assert read_column(find_card(tab, "Standings"), 2) == ["ann"]
    assert "±" not in tab.inner_text("main")
    assert_no_invalid_values(tab)


@pytest.mark.parametrize(
    ("game_count", "expected_notice"), [(1, "No deal is complete"), (7, "6 of 30 games")]
)
def test_write_report_shows_notice_for_incomplete_run(
    game_count, expected_notice, play_games, open_page
):
    tab = open_page(
        write_report(
            *play_games(
                create_configuration("skittles", SMALL_PARAMS, GROUPS), max_games=game_count
            )
        )
    )
    assert expected_notice in tab.inner_text(".notice")
    assert_no_invalid_values(tab)


def test_write_report_accepts_empty_schedule(play_games):
    assert "contains no games" in write_report(*play_games()).read_text("utf-8")


def test_write_report_escapes_names_and_omits_private_data(play_games, open_page, injection):
    def inject_crash(seat, scheduled_game):
        if seat.group == injection:
            seat.status, seat.log, seat.message = "crash", "a private log", "a private message"

    grid = [
        create_configuration(
            "skittles", SMALL_PARAMS | {"packet": p}, [injection, "__proto__", "1"]
        )
        for p in (2, 3)
    ]
    excluded_submissions = {f"skittles/{injection}2": "a private reason"}
    store, schedule, aggregators = play_games(
        *grid,
        modify_seat=inject_crash,
        excluded_submissions=excluded_submissions,
        game_directories={"x": "private"},
    )
    path = write_report(store, schedule, aggregators)
    tab = open_page(path)
    tab.select_option("#highlight", injection)
    assert injection in tab.locator(".highlighted").first.inner_text()
    assert f"{injection}2" in tab.inner_text(".notice")
    assert tab.locator(".usage .fault").all_inner_texts() == ["40"]
    assert tab.locator("img").count() == 0
    assert_no_invalid_values(tab)

    data = gzip.decompress(base64.b64decode(tab.text_content("#data"))).decode()
    for secret in "private", schedule.seed, "/a/runtime", "a-host", str(store.directory):
        assert secret not in path.read_text("utf-8") + data
