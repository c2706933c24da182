import base64
import gzip
import re

from orchestrator.model.participation import Absence, AbsenceReason, Participation
from orchestrator.model.presentation import Presentation
from orchestrator.reporting.group_pages import write_group_pages
from orchestrator.reporting.report_page import write_report
from tests.harness.scripted_games import create_configuration

GROUPS = ["student-ann", "student-bob", "student-cy"]
PRESENTATION = Presentation(pseudonym_key="key", hides_all_groups=True)


def list_student_names(path):
    content = path.read_bytes()
    if match := re.search(rb'<script id="data"[^>]*>(.*?)</script>', content):
        content += gzip.decompress(base64.b64decode(match[1]))
    return {name.decode() for name in re.findall(rb"student-(?:ann|bob|cy|di|ed)", content)}


def crash_seat(seat, _):
    if seat.group in ("student-ann", "student-ed"):
        seat.status, seat.message = "crash", "exited"


def test_write_report_and_group_pages_hide_other_groups(play_games, open_page):
    params = {"players": 2, "packet": 5, "colors": 2}
    absence = Absence("student-di", AbsenceReason.INVALID, "student-di.py: syntax error")
    results = play_games(
        create_configuration("skittles", params, GROUPS),
        create_configuration("mapset", {"n": 2, "rounds": 2}, GROUPS, fixed="student-ed"),
        modify_seat=crash_seat,
        participation={"skittles": Participation("skittles", [absence])},
        excluded_submissions={"skittles/student-di": absence.detail},
        presentation=PRESENTATION,
    )
    report_path = write_report(*results)
    assert list_student_names(report_path) == set()
    directories = write_group_pages(*results)
    assert list(directories[0].glob("replays/*.html"))
    for directory in directories:
        paths = [path for path in directory.rglob("*") if path.is_file()]
        assert set().union(*map(list_student_names, paths)) == {directory.name}

    page = open_page(report_path)
    names = page.locator(".usage").first.locator("bdi").all_inner_texts()
    assert names == sorted(map(PRESENTATION.get_public_name, GROUPS))
