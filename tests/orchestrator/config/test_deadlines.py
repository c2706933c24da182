import pytest

from orchestrator.errors import UserError
from tests.harness.tournaments import parse_course

TOURNAMENTS = "tournaments: {a: {game: skittles}}\n"


def test_get_deadline_applies_timezone_and_extension(tmp_path):
    course = parse_course(
        tmp_path,
        f"{TOURNAMENTS}timezone: America/New_York\ndeadline: 2027-03-01 23:59\n"
        "overrides: {g9: {deadline: 2027-04-03 9:00}}\n",
    )
    assert course.get_deadline("skittles", "g1").isoformat() == "2027-03-01T23:59:59.999999-05:00"
    assert course.get_deadline("skittles", "g9").isoformat() == "2027-04-03T09:00:00-04:00"


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("deadline: 3/1/2027", "deadline takes a date"),
        ("deadline: 2027-02-30 10:00", "deadline takes a date"),
        ("timezone: America/New York", "timezone .* did you mean 'America/New_York'"),
        ("timezone: ../x", "timezone takes an IANA name"),
        ("grading: {range: [100, 70]}", "range takes the lowest grade first"),
        ("grading: {weights: {a: 0}}", "weights needs a tournament"),
    ],
)
def test_load_course_reports_invalid_course_key_with_line(tmp_path, line, expected_message):
    with pytest.raises(UserError, match=rf"t\.yaml:2: {expected_message}"):
        parse_course(tmp_path, f"{TOURNAMENTS}{line}\n")
