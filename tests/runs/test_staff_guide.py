"""Run the walk through one term in docs/staff.md, then audit what the students receive."""

import base64
import gzip
import re
import shlex
from pathlib import Path

import pytest

from orchestrator.scaffolding.example_course import find_example_submissions
from tests.harness.course import read_csv_rows
from tests.harness.downloads import create_zip, read_tree

GUIDE = (Path(__file__).parents[2] / "docs" / "staff.md").read_text()
TERM = GUIDE.partition("## One term\n")[2].partition("\n## ")[0]
GRADEBOOK = (
    "Student,ID,Section,Tournament (77)\r\n    Points Possible,,,100.00\r\n"
    '"Okafor, Ada",0041207,A,{}\r\n"Lindqvist, Bo",41208,A,{}\r\n"Moreau, Cy",41209,B,{}\r\n'
    '"Tanaka, Di",41210,B,{}\r\n"Varga, Ed",41211,B,{}\r\n'
)
PERSONAL_PATTERN = re.compile(rb"(?i)okafor|lindqvist|moreau|tanaka|varga|owls|foxes|04120")


def read_example(name):
    return (find_example_submissions("skittles")[name] / "player.py").read_text()


@pytest.fixture(scope="module")
def course_directory(tmp_path_factory, cli):
    directory = tmp_path_factory.mktemp("term")
    week1 = {
        "owls_41207_9001_okafor_player.py": read_example("gobbler"),
        "foxes_41209_9002_player.py": read_example("taster"),
        "tanakadi_41210_9003_player.py": read_example("taster"),
    }
    week2 = week1 | {"owls_LATE_41208_9004_player-1.py": read_example("trader")}
    del week2["owls_41207_9001_okafor_player.py"]
    (directory / "week1.zip").write_bytes(create_zip(week1))
    (directory / "final.zip").write_bytes(create_zip(week2))
    (directory / "export.csv").write_bytes(GRADEBOOK.format(*[""] * 5).encode())
    for language, text in re.findall(r"```(\w+)\n(.*?)```", TERM, re.DOTALL):
        if language == "sh":
            for line in text.splitlines():
                if "GAME_ID" in line:
                    line = line.replace("GAME_ID", find_first_game(directory))
                cli(*shlex.split(line, comments=True)[1:], cwd=directory)
        else:
            name = {"csv": "roster.csv", "yaml": "tournaments.yaml"}[language]
            with (directory / name).open("a") as file:
                file.write(text)
    return directory


def find_first_game(directory, group="owls"):
    rows = read_csv_rows(directory / "results")
    return next(row["game_id"] for row in rows if row["group"] == group)


def read_decoded_content(path):
    """Return the file's bytes, followed by the data that a page embeds."""
    content = path.read_bytes()
    match = re.search(rb'<script id="data"[^>]*>(.*?)</script>', content)
    return content + (gzip.decompress(base64.b64decode(match[1])) if match else b"")


def test_guide_fills_the_gradebook_by_the_documented_rule(course_directory):
    results_directory = course_directory / "results"
    expected_grades = dict.fromkeys(["owls", "foxes", "di-tanaka-41210", "ed-varga-41211"], 0)
    for row in read_csv_rows(results_directory, "standings.csv"):
        if (row["configuration"], row["metric"]) == ("overall", "score"):
            midpoint = (int(row["rank_best"]) + int(row["rank_worst"])) / 2
            weight = {"week1": 0.25, "final": 0.75}[row["tournament"]]
            expected_grades[row["group"]] += weight * (100 - 30 * (midpoint - 1) / 2)
    rows = read_csv_rows(results_directory, "grades.csv")
    grades = {row["group"]: float(row["grade"]) for row in rows}
    assert grades == pytest.approx(expected_grades, abs=0.0051)
    assert rows[0]["id"] == "0041207"
    assert [row["note"].startswith("LATE in final") for row in rows] == [True] * 2 + [False] * 3
    expected_gradebook = GRADEBOOK.format(*(row["grade"] for row in rows))
    assert (course_directory / "upload.csv").read_bytes() == expected_gradebook.encode()


def test_guide_extracts_the_version_that_played(course_directory):
    assert read_tree(course_directory / "appeal") == {"okafor_player.py": read_example("gobbler")}
    played_at = read_csv_rows(course_directory / "results")[0]["played_at"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", played_at)


def test_guide_lists_identical_submissions_for_staff_only(course_directory):
    results_directory = course_directory / "results"
    rows = read_csv_rows(results_directory, "integrity.csv")
    assert {row["groups"] for row in rows} == {"di-tanaka-41210; foxes"}
    assert (results_directory / "integrity.csv").stat().st_mode & 0o077 == 0


def test_guide_publishes_no_name_to_the_class_or_another_group(course_directory, cli):
    results_directory = course_directory / "results"
    group_directory = results_directory / "groups" / "foxes"
    game_id = find_first_game(course_directory, "foxes")
    cli("verify", group_directory)
    cli("replay", game_id, "--results", ".", "--out", "replay.html", cwd=group_directory)
    for path in results_directory / "report.html", course_directory / "appeal.html":
        assert PERSONAL_PATTERN.findall(read_decoded_content(path)) == []
    for path in filter(Path.is_file, group_directory.rglob("*")):
        assert set(PERSONAL_PATTERN.findall(read_decoded_content(path))) == {b"foxes"}
    page = (group_directory / "index.html").read_text()
    pseudonyms = read_csv_rows(results_directory, "pseudonyms.csv")
    assert next(row["pseudonym"] for row in pseudonyms if row["group"] == "foxes") in page
    assert re.search(r'(?s)id="progress".*<td>week1</td>.*<td>final</td>', page)
    assert "Project 3, Skittles" in (results_directory / "report.html").read_text()
