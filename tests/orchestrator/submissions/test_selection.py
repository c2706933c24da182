"""Selection prefers the group's code to starters, stock players and other groups' code."""

import re

import pytest

from engines import catalog
from orchestrator.errors import InvalidSubmissionError
from orchestrator.model.manifest import SubmissionManifest
from orchestrator.scaffolding.new_player import write_starter
from orchestrator.submissions.detection import describe_entries, detect_build_spec
from orchestrator.submissions.languages import starters
from orchestrator.submissions.loader import hash_files
from orchestrator.submissions.submission import load_submission

GUEST = "from engines.gossip.player import Guest\nclass Mine(Guest): pass\n"
CLASSROOM = "class Player():\n    def get_action(self): pass\n"
MAPSET = "from engines.mapset.player import Adversary, Guesser\n"
GUESSER = MAPSET + "class G(Guesser): pass\n"
ADVERSARY = MAPSET + "class A(Adversary): pass\n"
JAVA_MAIN = "public class Mine { public static void main(String[] args) {} }"
MAIN_METHOD = "public static void main(String[] args) {}"
SIMULATOR = {"sim/Game.java": "package skittles.sim; public class Game {}"}


def create_java_class(package, name, base="skittles.sim.Player", body=""):
    path = f"{package.replace('.', '/')}/{name}.java"
    return {path: f"package {package}; public class {name} extends {base} {{{body}}}"}


@pytest.fixture
def load_files(tmp_path):
    def write_and_load(game, files, group="mine", language=None, overrides=None):
        directory = tmp_path / str(len(list(tmp_path.iterdir()))) / group
        if language:
            write_starter(catalog.load(game), directory, language)
        for name, content in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(content)
        return load_submission(catalog.load(game), directory, overrides)

    return write_and_load


@pytest.fixture
def select_entries(load_files):
    def load_and_select(game, *args, **kwargs):
        return detect_build_spec(catalog.load(game), load_files(game, *args, **kwargs)).entries

    return load_and_select


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("language", ["python", "java", "cpp"])
@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("final.py", GUEST, "final.py:Mine"),
        ("final.py", CLASSROOM, "final.py:Player"),
        ("Mine.java", JAVA_MAIN, "Mine"),
        ("final.cpp", "int main() {}", "final.cpp"),
    ],
)
def test_selection_prefers_any_player_to_unmodified_starter(
    load_files, language, newline, name, source, expected
):
    files = load_files("gossip", {}, language=language)
    files = {path: content.replace(b"\n", newline) for path, content in files.items()}
    game = catalog.load("gossip")
    assert "unmodified starter" in describe_entries(game, files)["guest"]
    assert not detect_build_spec(game, files).selection_changed
    assert detect_build_spec(game, files | {name: source.encode()}).entries == {"guest": expected}


def test_selection_changed_is_set_only_if_starter_played_before(load_files):
    game, files = (
        catalog.load("gossip"),
        load_files("gossip", {"final.py": GUEST}, language="python"),
    )
    assert detect_build_spec(game, files).selection_changed
    files["player.py"] = files["player.py"].replace(b'"left"', b'"right"')
    spec = detect_build_spec(game, files)
    assert (spec.entries, spec.selection_changed) == ({"guest": "player.py:Player"}, False)


def test_load_fingerprints_includes_released_starters(load_files, tmp_path):
    released = starters._load_fingerprints(tmp_path / "game_without_starters")
    for game in "gossip", "skittles", "mapset":
        assert starters._load_fingerprints(catalog.load(game).directory) == released


def test_selection_skips_starter_class_in_modified_file(load_files):
    files = load_files("mapset", {"adversary.py": ADVERSARY}, language="python")
    files["player.py"] = files["player.py"].replace(b"answer[0]", b"answer[-1]")
    expected = {"guesser": "player.py:MyGuesser", "adversary": "adversary.py:A"}
    assert detect_build_spec(catalog.load("mapset"), files).entries == expected


@pytest.mark.parametrize(
    ("language", "name", "source"),
    [
        ("java", "Mine.java", "public class Mine extends tourney.Guest {}"),
        ("cpp", "mine.hpp", "class Mine : public tourney::Guest {};"),
        ("python", "bot.js", "process.stdin.on('data', reply)"),
        ("python", "test_final.py", GUEST),
    ],
)
def test_selection_rejects_starter_beside_player_without_entry_point(
    select_entries, language, name, source
):
    with pytest.raises(InvalidSubmissionError, match=f"unmodified starter, and {name}"):
        select_entries("gossip", {name: source}, language=language)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"player.py": GUESSER, "adversary.py": ADVERSARY}, "adversary.py:A"),
        ({"player.py": GUESSER + "try:\n  class A(Adversary): pass\nexcept: pass"}, "player.py:A"),
        (
            {
                "player.py": GUESSER + "try:\n  from b import A\nexcept:\n  class A: pass",
                "b.py": ADVERSARY,
            },
            "player.py:A",
        ),
        ({"player.py": GUESSER + "def f():\n  from b import A", "b.py": ADVERSARY}, "b.py:A"),
        ({"player.py": GUESSER + "def f():\n  if f:\n    class A(Adversary): pass"}, None),
        ({"player.py": GUESSER + "if __name__ == '__main__':\n  class A(Adversary): pass"}, None),
        ({"player.py": GUESSER, "test_player.py": ADVERSARY, "old/player.py": ADVERSARY}, None),
    ],
)
def test_selection_finds_roles_in_different_files_and_blocks(select_entries, files, expected):
    entries = select_entries("mapset", files)
    assert (entries["guesser"], entries.get("adversary")) == ("player.py:G", expected)


def test_selection_lists_ambiguous_adversaries(select_entries):
    with pytest.raises(InvalidSubmissionError, match=r"adversary:\n  a\.py:A\n  b\.py:A\n"):
        select_entries("mapset", {"player.py": GUESSER, "a.py": ADVERSARY, "b.py": ADVERSARY})


@pytest.mark.parametrize(
    ("game", "stock", "first", "second"),
    [
        (
            "gossip",
            {"main.py": "", "players/default_player.py": CLASSROOM},
            {"players/x.py": CLASSROOM},
            {"players/y.py": CLASSROOM},
        ),
        (
            "skittles",
            SIMULATOR | create_java_class("skittles.dumpplayer", "DumpPlayer"),
            create_java_class("skittles.x", "X"),
            create_java_class("skittles.y", "Y"),
        ),
    ],
)
def test_selection_never_selects_or_suggests_stock_players(
    select_entries, game, stock, first, second
):
    with pytest.raises(InvalidSubmissionError, match="only the simulator's stock players"):
        select_entries(game, stock)
    assert list(select_entries(game, stock | first).values()) in (
        ["players/x.py:Player"],
        ["skittles.x.X"],
    )
    for extra in second, {"submission.yaml": "entry: Nobody"}:
        with pytest.raises(InvalidSubmissionError) as error:
            select_entries(game, stock | first | extra)
        assert not re.search("default_player|DumpPlayer", str(error.value))


def test_selection_accepts_stock_file_submitted_alone(select_entries):
    assert (
        select_entries("gossip", {"default_player.py": CLASSROOM})["guest"]
        == "default_player.py:Player"
    )


REPOSITORY = {f"players/{name}.py": CLASSROOM for name in ("team_4", "team_40", "owls_v2")}


@pytest.mark.parametrize(
    ("group", "expected"),
    [("team_4", "team_4"), ("Group 04", "team_4"), ("g40", "team_40"), ("Owls", "owls_v2")],
)
def test_selection_uses_group_name(select_entries, group, expected):
    files = {f"team_4/{name}": source for name, source in REPOSITORY.items()} | {"README": ""}
    assert select_entries("gossip", files, group) == {
        "guest": f"team_4/players/{expected}.py:Player"
    }


def test_load_submission_changes_hash_only_if_group_name_selects(load_files):
    def count_hashes(files):
        return len({hash_files(load_files("gossip", files, group)) for group in ("g4", "g40")})

    assert count_hashes(REPOSITORY) == 2
    assert count_hashes({"team_4.py": CLASSROOM}) == 1


def test_selection_rejects_two_group_name_matches(select_entries):
    with pytest.raises(
        InvalidSubmissionError, match=r"guest:\n  team_4\S+\n  team_4_old\S+\nSelect"
    ):
        select_entries("gossip", REPOSITORY | {"players/team_4_old.py": CLASSROOM}, "g4")


def test_selection_omits_other_groups_class(select_entries):
    files = create_java_class("m.g3", "Ours", "mapthatset.sim.Guesser")
    files |= create_java_class("m.g5", "Theirs", "mapthatset.sim.Mapper")
    assert select_entries("mapset", files, "g3") == {"guesser": "m.g3.Ours"}


def test_selection_accepts_every_suggested_entry(select_entries):
    (source,) = create_java_class("g6", "Ours", "mapthatset.sim.Guesser", MAIN_METHOD).values()
    files = {"draft #1/Ours.java": source, "src/Ours.java": source}
    files |= create_java_class("g6", "Tricky", "mapthatset.sim.Mapper")
    with pytest.raises(InvalidSubmissionError) as error:
        select_entries("mapset", files)
    options, example = str(error.value).split("Select one in submission.yaml, for example:\n")
    assert list(select_entries("mapset", files | {"submission.yaml": example})) == [
        "guesser",
        "adversary",
    ]
    names = re.findall(r"\n  (.+)", options)
    assert len(names) == 2
    for name in names:
        assert select_entries("mapset", files, overrides=SubmissionManifest(entry=name)) == {
            "guesser": name
        }


@pytest.mark.parametrize("manifest", ["entry: team_40.py", "run: ./bot\nbuild: make", "entry: ["])
def test_load_submission_replaces_manifest_entry_with_override(select_entries, manifest):
    files = REPOSITORY | {"Submission.yml": manifest}
    entries = select_entries(
        "gossip", files, "g40", overrides=SubmissionManifest(entry="players/team_4.py")
    )
    assert entries == {"guest": "players/team_4.py:Player"}


def test_load_submission_keeps_files_for_redundant_override(load_files):
    files = REPOSITORY | {"submission.yaml": "entry: team_4  # ours"}
    assert load_files("gossip", files, overrides=SubmissionManifest(entry="team_4")) == load_files(
        "gossip", files
    )
