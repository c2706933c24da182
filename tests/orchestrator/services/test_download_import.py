import zipfile

import pytest

from orchestrator.errors import UserError
from orchestrator.services.download_import import ImportOptions, import_download
from orchestrator.services.presentation import load_presentation
from orchestrator.submissions import loader
from tests.harness.downloads import create_zip, read_tree
from tests.harness.tournaments import parse_course

ROSTER = """group,name,id,github
Team 7,Jane Doe,123,jd
Team 7,Li Wei,007,li-wei
g2,Ana Ruiz,55,wei
g3,Sam Roe,12,
"""
GRADESCOPE_METADATA = """---
submission_1:
  :submitters:
  - :name: Li Wei
    :sid: '007'
  - :name: Jane Doe
    :sid: 123
  :created_at: 2027-03-02 05:00:01.000000000 Z
  :results:
    output: !binary |-
      submission_9:
  :history:
  - :created_at: 2020-01-01 00:00:00 Z
...
submission_2:
  :submitters:
  - :name: Ana Ruiz
    :sid: '55'
  :created_at: 2027-03-02 10:00:00 -05:00
"""


@pytest.fixture
def import_entries(tmp_path):
    def run_import(entries, roster=ROSTER, **options):
        (tmp_path / "roster.csv").write_text(roster or "")
        course = parse_course(
            tmp_path,
            "tournaments: {t: {game: skittles}}\ntimezone: America/New_York\n"
            "deadline: 2027-03-01 23:59\noverrides: {g2: {deadline: 2027-03-03}}\n"
            + ("roster: roster.csv" if roster else ""),
        )
        path = tmp_path / "download.zip"
        path.write_bytes(entries if isinstance(entries, bytes) else create_zip(entries))
        return import_download(course, "skittles", path, ImportOptions(**options))

    return run_import


@pytest.mark.parametrize("wrapper", ["", "unzipped/"])
@pytest.mark.parametrize(
    ("format_name", "names", "groups_without_roster"),
    [
        ("canvas", ["team_7_123_9001_a.py", "ruizana_55_9002_a-2.py"], ["ruizana", "team_7"]),
        ("canvas", ["7_LATE_123_9001_a.py", "_55_9002_a.py"], ["7", "user-55"]),
        (
            "moodle",
            ["Team 7_12_assignsubmission_file/a.py", "Ana Ruiz_55_assignsubmission_file_a.py"],
            ["Ana Ruiz", "Team 7"],
        ),
        (
            "moodle",
            ["Jane Doe_123_assignsubmission_file_/a.py", "g2_3_assignsubmission_file/s/a.py"],
            ["Jane Doe", "g2"],
        ),
        (
            "gradescope",
            ["submission_1/a.py", "submission_2/a.py"],
            ["ana-ruiz-55", "jane-doe-123+li-wei-007"],
        ),
        ("clones", ["hw-3-li-wei/a.py", "hw-3-wei/a.py"], ["li-wei", "wei"]),
        ("clones", ["hw-team-7/a.py", "hw-g2/src/a.py"], ["g2", "team-7"]),
    ],
)
@pytest.mark.parametrize("roster", [ROSTER, None], ids=["roster", "no-roster"])
def test_import_download_assigns_entries_to_groups(
    import_entries, wrapper, format_name, names, groups_without_roster, roster
):
    entries = dict(zip(names, ["first", "second"], strict=True))
    if format_name == "gradescope":
        entries["submission_metadata.yml"] = GRADESCOPE_METADATA
    entries |= {".DS_Store": "", "__MACOSX/._a": ""}
    result = import_entries({wrapper + name: text for name, text in entries.items()}, roster)
    assert (result.format_name, result.unmatched) == (format_name, [])
    tree = read_tree(result.game_directory)
    if roster:
        assert tree == {"Team 7/a.py": "first", "g2/a.py": "second"}
        assert result.missing_groups == {"g3": False}
    else:
        assert sorted(tree) == [f"{group}/a.py" for group in groups_without_roster]


def test_import_download_applies_timezone_and_extensions(import_entries):
    result = import_entries(
        {
            "submission_metadata.yml": GRADESCOPE_METADATA,
            "submission_1/a.py": "1",
            "submission_2/a.py": "2",
        }
    )
    assert result.late_groups == {
        "Team 7": "submitted 2027-03-02 00:00:01 EST, due 2027-03-01 23:59:59 EST"
    }


def test_import_download_undoes_only_safe_canvas_renames(import_entries):
    names = ["Player-2.java", "part-1.py", "part-2.py", "b.py", "b-1.py", "data-1.txt", "v-12.py"]
    entries = {f"x_123_{9000 + index}_{name}": name for index, name in enumerate(names)}
    entries["x_123_9100_c-0a1b2c3d-0000-4000-8000-0123456789ab.py"] = "open('data-1.txt')"
    result = import_entries(entries)
    assert set(read_tree(result.game_directory / "Team 7")) == {"Player.java", "c.py", *names[1:]}
    assert [new_name for _, _, new_name in result.renames] == ["Player.java", "c.py"]


def test_import_download_changes_only_what_changed(import_entries):
    directory = import_entries({"t_123_1_a.py": "v1", "r_LATE_55_2_a.py": "v1"}).game_directory
    (directory / "g2/a.py").write_text("fixed by staff")
    (directory / "g3.py").write_text("placed by staff")
    entries = {"t_7_3_a-1.py": "v2", "r_55_2_a.py": "v1", "s_12_4_a.zip": create_zip({"a.py": "z"})}
    result = import_entries(entries)
    assert (result.unchanged_groups, result.late_groups) == (["g2"], {})
    expected_tree = {"Team 7/a.py": "v2", "g2/a.py": "fixed by staff", "g3/a.py": "z"}
    assert read_tree(directory) == expected_tree
    assert read_tree(result.changed_groups["Team 7"]) == {"a.py": "v1"}
    assert result.changed_groups["g3"].read_text() == "placed by staff"
    assert import_entries(entries).unchanged_groups == ["Team 7", "g2", "g3"]


def test_import_download_lists_every_entry_that_it_does_not_use(import_entries, monkeypatch):
    monkeypatch.setattr(loader, "MAX_BYTES", 1000)
    result = import_entries(
        {
            "doe_123_2_a.py": "newer",
            "wei_7_1_a.py": "older",
            "ruiz_55_3_a.py": "#" * 1001,
            "roe_12_4_a.zip": create_zip({"../a.py": ""}),
            "guest_99_5_a.py": "",
            "roe_12_link.html": "",
            "anon_x1_6_a.py": "",
            "notes.txt": "",
        }
    )
    assert read_tree(result.game_directory) == {"Team 7/a.py": "newer"}
    assert [each.label for each in result.superseded] == ["wei_7_1_a.py"]
    assert [each.label for each in result.rejected] == ["g2: ruiz_55_3_a.py", "g3: roe_12_4_a.zip"]
    assert {each.label[:4] for each in result.unmatched} == {"anon", "gues", "note", "roe_"}


def test_import_download_does_not_match_a_moodle_group_id_to_a_student(import_entries):
    result = import_entries({"Other team_12_assignsubmission_file/a.py": "1"})
    assert (result.new_groups, len(result.unmatched)) == ([], 1)


@pytest.mark.parametrize("roster", [ROSTER, None], ids=["roster", "no-roster"])
def test_import_download_merges_the_copies_of_an_old_moodle_team(import_entries, roster):
    names = ["Team 7-Jane Doe_123", "Team 7-Li Wei_7"]
    result = import_entries({f"{name}_assignsubmission_file_/a.py": "1" for name in names}, roster)
    assert (result.new_groups, result.unmatched, result.superseded) == (["Team 7"], [], [])


def test_import_download_uses_pattern(import_entries):
    result = import_entries(
        {"HW_123_attempt_a.py": "1", "HW_123.txt": ""}, pattern=r"_(?P<id>\d+)_attempt_(?P<file>.+)"
    )
    assert read_tree(result.game_directory) == {"Team 7/a.py": "1"}
    assert [each.label for each in result.unmatched] == ["HW_123.txt"]


@pytest.mark.parametrize("damage", ["truncated", "checksum"])
def test_import_download_changes_nothing_for_a_bad_archive(import_entries, tmp_path, damage):
    with zipfile.ZipFile(tmp_path / "stored.zip", "w") as archive:
        archive.writestr("a_123_1_a.py", "good")
        archive.writestr("b_55_2_a.py", "intact")
    data = (tmp_path / "stored.zip").read_bytes()
    with pytest.raises(UserError, match="not a complete zip"):
        import_entries(data[:-30] if damage == "truncated" else data.replace(b"intact", b"broken"))
    assert not (tmp_path / "submissions").exists()


def test_import_download_gives_personal_names_a_pseudonym_by_default(import_entries, tmp_path):
    import_entries({"doejane_123_1_a.py": "1", "group7_55_2_a.py": "2"}, roster=None)
    course = parse_course(tmp_path, "tournaments: {t: {game: skittles}}")
    presentation = load_presentation(course)
    assert presentation.hidden_groups == {"doejane"}
    assert presentation == load_presentation(course)
