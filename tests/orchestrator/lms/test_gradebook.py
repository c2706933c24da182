import pytest

from orchestrator.errors import UserError
from orchestrator.lms.gradebook import fill_gradebook
from orchestrator.lms.roster import Roster, Student

ROSTER = Roster([Student("g1", "José", "007", 2), Student("staff", "Bo", "55", 3)])
CANVAS = (
    'Student,ID,Section,Quiz (5),Cup (77),Final Score\r\n  Points Possible,,,"1.00",100.00,\r\n'
    '"Ruiz, José",007,"A ""1""\nB", 1.50 ,{},=1\r\nBo,55,A,,3,\r\n"Student, Test",9,A,,,'
)


def fill_bytes(directory, data, column):
    (directory / "export.csv").write_bytes(data)
    return fill_gradebook(directory / "export.csv", column, ROSTER, {"g1": 92.5, "staff": None})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("template", "column", "old_cell", "new_cell"),
    [
        (CANVAS, "Cup (77)", "", "92.5"),
        (CANVAS, "cup", '"4"', '"92.5"'),
        ("Student;ID;Quiz (5);Cup (77)\nJosé;7;1,50;{}\n", "Cup (77)", "0,00", "92,5"),
        ("Student,ID,Quiz (5),Cup (77)\nJosé,007{}\n", "Cup (77)", "", ",,92.5"),
        ("Student,ID,SIS User ID,Cup (77)\nJosé,1,007,{}\n", "Cup (77)", "", "92.5"),
        ('Identifier,Grade,Maximum grade\n"Participant 7",{},100.00\n', "Grade", "", "92.5"),
        ('Kennung,Bewertung,Bestwertung\nTeilnehmer/in7,{},"100,00"\n', "Bewertung", "", '"92,5"'),
        ('ID,Bewertung,Bestwertung\nTeilnehmer/in7,{},"100,00"\n', "Bewertung", "", '"92,5"'),
    ],
)
def test_fill_gradebook_changes_no_other_byte(
    tmp_path, encoding, template, column, old_cell, new_cell
):
    gradebook = fill_bytes(tmp_path, template.format(old_cell).encode(encoding), column)
    assert gradebook.content == template.format(new_cell).encode(encoding)


def test_fill_gradebook_reports_row_that_is_not_on_the_roster(tmp_path):
    (warning,) = fill_bytes(tmp_path, CANVAS.encode(), "Cup (77)").warnings
    assert "row 5: Student, Test (id 9) is not on the roster" in warning


@pytest.mark.parametrize(
    ("text", "column", "expected_message"),
    [
        (CANVAS, "Cup (7)", r"did you mean 'Cup \(77\)'"),
        (CANVAS, "Final Score", "Canvas ignores"),
        (CANVAS, "ID", "identifies students"),
        ("Student,ID,Cup\nA,1,", "Cup", "contains the roster's ids"),
        ("Student,ID,Cup\nA,007,\nB,007,", "Cup", "row 3: the id 007 is also in row 2"),
        ("Identifier,Grade,Maximum grade\nParticipant 7,,10.00", "Grade", "row 2: Moodle would"),
    ],
)
def test_fill_gradebook_rejects_unusable_file(tmp_path, text, column, expected_message):
    with pytest.raises(UserError, match=expected_message):
        fill_bytes(tmp_path, text.encode(), column)
