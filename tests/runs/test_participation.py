"""Every output of a real run shows which code plays, and why a group has no rank."""

import pytest

from tests.harness import course

TWO_PLAYERS = """\
from engines.skittles.player import Friend, Mouthful

class Crasher(Friend):
    def eat(self, request):
        raise RuntimeError("the wrong class plays")

class Chosen(Friend):
    def eat(self, request):
        return Mouthful(self.hand.index(max(self.hand)), 1)
"""
FAILING_ADVERSARY = """\
from engines.mapset.player import Adversary, Guesser

class Solver(Guesser):
    def solve(self, previous):
        yield [1]
        return [1] * self.params.n

class Faulty(Adversary):
    def METHOD(self, *arguments, **keywords):
        raise RuntimeError("private error text")
"""
SMALL_MAPSET = {"game": "mapset", "params": {"n": 3, "rounds": 2}, "repeats": 5}
RUN_OPTIONS = ("--workers", "1", "--sandbox", "native")


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory, cli):
    directory = tmp_path_factory.mktemp("participation")
    skittles = {"game": "skittles", "params": {"players": 2, "packet": 8, "colors": 2}}
    course.write_course(
        directory,
        {
            "sweets": skittles | {"repeats": 5, "rotate": False},
            "maps": SMALL_MAPSET | {"groups": ["half", "pairs", "plodder"]},
            "staffed": SMALL_MAPSET | {"groups": ["pairs"], "fixed": {"adversary": "crasher.py"}},
        },
        overrides={
            "g4": {"entry": "Chosen"},
            "skittles/gobbler": {"excluded": "=private reason"},
            "trader": {"ranked": False},
        },
    )
    for name, text in {
        "submissions/skittles/g4.py": TWO_PLAYERS,
        "submissions/skittles/invalid.py": "x = 1\n",
        "submissions/skittles/g7~": "",
        "submissions/g8.py": "",
        "msgspec.py": "raise SystemExit('a worker imported from the working directory')",
        "submissions/mapset/half.py": FAILING_ADVERSARY.replace("METHOD", "__init__"),
        "crasher.py": FAILING_ADVERSARY.replace("METHOD", "mapping"),
    }.items():
        (directory / name).write_text(text)
    process = cli("run", directory, *RUN_OPTIONS, status=1, cwd=directory)
    cli("publish", directory / "results")
    return directory / "results", process


def read_scores(results_directory, tournament, role):
    return {
        row["group"]: row
        for row in course.read_csv_rows(results_directory, "standings.csv")
        if (row["tournament"], row["role"], row["metric"]) == (tournament, role, "score")
        and row["configuration"] != "overall"
    }


def test_standings_csv_has_reason_for_each_unranked_group(finished_run):
    rows = read_scores(finished_run[0], "sweets", "friend")
    assert list(rows["g4"])[-2:] == ["raw_mean", "note"]
    assert {group: row["rank"] for group, row in rows.items() if row["rank"]} == {
        "taster": "1",
        "g4": "2",
    }
    assert rows["trader"]["mean"] and rows["trader"]["note"]
    assert rows["gobbler"]["note"] == "Excluded by staff: =private reason"
    assert rows["invalid"]["note"].startswith("Invalid submission: ")


def test_run_schedules_working_role_when_other_fails_at_start(finished_run):
    assert read_scores(finished_run[0], "maps", "guesser")["half"]["games"] == "10"
    row = read_scores(finished_run[0], "maps", "adversary")["half"]
    assert row["rank"] == "" and row["note"].startswith("Failed at start")


def test_run_prints_entry_points_ignored_entries_and_reasons(finished_run):
    lines = finished_run[1].stdout.splitlines()
    for expected_words in [
        ("skittles/g4", "friend", "Chosen"),
        ("mapset/half", "guesser", "Solver"),
        ("skittles/g7~", "backup"),
        ("g8.py", "not in a game's directory"),
        ("Left out: mapset/half as adversary",),
        ("-", "gobbler", "Excluded by staff: =private reason"),
    ]:
        assert any(all(word in line for word in expected_words) for line in lines), expected_words


def test_group_page_names_entry_point_and_only_that_groups_reason(finished_run):
    pages = {path.parent.name: path.read_text() for path in finished_run[0].glob("groups/*/in*")}
    assert "Chosen" in pages["g4"]
    assert [group for group, page in pages.items() if "private reason" in page] == ["gobbler"]
    assert [group for group, page in pages.items() if "private error" in page] == ["half"]


def test_rerun_uses_overridden_entry_point(finished_run, cli):
    results_directory = finished_run[0]
    row = next(row for row in course.read_csv_rows(results_directory) if row["group"] == "g4")
    assert row["status"] == "ok"
    assert (
        "The result is the same"
        in cli("rerun", row["game_id"], "--results", results_directory).stdout
    )


def test_run_fails_when_fixed_player_crashes(finished_run):
    results_directory, process = finished_run
    expected = "the fixed player crasher failed in 5 of its games (crash: 5)"
    assert expected in process.stderr
    assert expected in read_scores(results_directory, "staffed", "guesser")["pairs"]["note"]
    assert expected in (results_directory / "report.html").read_text()


def test_run_fails_when_no_submission_is_valid(tmp_path, cli):
    (tmp_path / "tournaments.yaml").write_text("tournaments: {t: {game: skittles}}")
    (tmp_path / "submissions/skittles").mkdir(parents=True)
    (tmp_path / "submissions/skittles/g1.py").write_text("x = 1\n")
    assert "no game can be played in t" in cli("run", tmp_path, *RUN_OPTIONS, status=2).stderr
    (row,) = course.read_csv_rows(tmp_path / "results", "standings.csv")
    assert (row["group"], row["rank"]) == ("g1", "") and "Invalid submission" in row["note"]
