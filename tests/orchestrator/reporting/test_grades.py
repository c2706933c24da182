import pytest
from msgspec.structs import replace

from orchestrator.errors import UserError
from orchestrator.model.participation import Absence, AbsenceReason, Participation
from orchestrator.reporting.grades import compute_grade
from orchestrator.reporting.leaderboard import build_standings
from orchestrator.services.grading import GradingOptions, write_grades
from tests.harness.scripted_games import create_configuration
from tests.harness.tournaments import parse_course

SCORES = {"a": 1, "b": 2, "c": 2, "d": 3, "house": 0}


def set_score(seat, _):
    seat.score = SCORES[seat.group]


def create_mapset_configuration():
    configuration = create_configuration("mapset", {"n": 2, "rounds": 1}, list(SCORES))
    configuration.entrants["house"] = replace(configuration.entrants["house"], ranked=False)
    return configuration


def test_compute_grade_maps_range_midpoints_and_averages_roles(play_games, tmp_path):
    absences = [
        Absence("e", AbsenceReason.EXCLUDED, "copied"),
        Absence("g", AbsenceReason.INVALID, is_ranked=False),
    ]
    store, schedule, aggregators = play_games(
        create_mapset_configuration(),
        modify_seat=set_score,
        participation={"mapset": Participation("mapset", absences)},
    )
    text = "grading: {range: [40, 100], missing: 5}\ntournaments: {t: {game: mapset}}"
    grading = parse_course(tmp_path, text).grading
    tournaments = build_standings(store, schedule, aggregators)
    grades = {g: compute_grade(g, tournaments, {"mapset": 1}, grading) for g in [*SCORES, *"efg"]}

    # A guesser's lower score is better, and an adversary's higher one.
    expected_values = dict.fromkeys("abcd", 70) | {"house": None, "e": 5, "f": 5, "g": None}
    assert {group: grade.value for group, grade in grades.items()} == expected_values
    expected_text = "guesser (weight 0.5): rank 1 of 4 (range 1 to 1, midpoint 1) gives 100."
    assert expected_text in grades["a"].explanation
    assert "(range 2 to 3, midpoint 2.5) gives 70." in grades["b"].explanation
    assert "no rank (Excluded by staff: copied) gives 5." in grades["e"].explanation


def test_write_grades_rejects_provisional_standings(play_games, tmp_path):
    store, _, _ = play_games(create_mapset_configuration(), max_games=30)
    course = parse_course(tmp_path, "tournaments: {mapset: {game: mapset}}")
    with pytest.raises(UserError, match=r"mapset cannot be graded\. Provisional"):
        write_grades(store.directory, GradingOptions(course.path))
    assert not (store.directory / "grades.csv").exists()
