import pytest

from orchestrator.errors import UserError
from orchestrator.lms.roster import load_roster

CLEAN = 'group,name,id\ng1,"Ruiz, José",007\ng2,Li Wei,1234\n'


def load_bytes(directory, data):
    (directory / "roster.csv").write_bytes(data.encode() if isinstance(data, str) else data)
    return load_roster(directory / "roster.csv")


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        "ID\tName\tGroup\n007\tRuiz, José\tg1\n1234\tLi Wei\tg2".encode("utf-16"),
        "sep=;\nFall;;\n;;\nGroup ;Name;ID;\ng1;Ruiz, José;'007;\n;;\ng2;Li\xa0Wei;1234,0;\n",
        'group, name, id\ng1, "Ruiz, José", ="007"\ng2, Li Wei, "1,234"\n',
    ],
)
def test_load_roster_reads_spreadsheet_variants(tmp_path, data):
    students = [(each.group, each.name, each.id) for each in load_bytes(tmp_path, data).students]
    assert students == [("g1", "Ruiz, José", "007"), ("g2", "Li Wei", "1234")]


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (CLEAN + "g3,Li Wei,1234", "row 4: Li Wei .* 'g3', but row 3 puts that id in 'g2'"),
        (CLEAN + "g2,Bo Kim,1234", "row 4: Bo Kim has the id 1234, as does Li Wei"),
        (CLEAN + "g3,Bo Kim,", "row 4: the id is empty"),
        (CLEAN + "g3,Bo Kim,1.23E+11", "row 4: .* scientific notation"),
        (CLEAN + "g3,Kim, Bo,5", "row 4: expected 3 cells, got 4"),
        (CLEAN + "G 2,Bo Kim,5", "row 4: the group 'G 2' is spelled 'g2' in row 3"),
        (CLEAN + "../g,Bo Kim,5", "row 4: .* not a valid directory name"),
        (CLEAN.encode("cp1252"), "row 2: the text is not UTF-8"),
        ("team,student\na,b", "expected a header row"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_load_roster_names_the_invalid_row(tmp_path, data, expected_message):
    with pytest.raises(UserError, match=expected_message):
        load_bytes(tmp_path, data)


def test_load_roster_accepts_a_canvas_gradebook(tmp_path):
    text = 'Student,ID,HW (1)\n,,Manual Posting\n  Points Possible,,9\n"Doe, Jane",123,\n'
    assert list(load_bytes(tmp_path, text).groups) == ["doe-jane-123"]


def test_is_personal_name_finds_names_and_ids(tmp_path):
    roster = load_bytes(tmp_path, CLEAN)
    personal_names = ["ruizjose", "JoseAndFriends", "li_and_co", "s1234", "Ruiz"]
    names = [*personal_names, "g1", "house", "Team 7", "lions"]
    assert list(filter(roster.is_personal_name, names)) == personal_names
