import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines import catalog
from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions.detection import detect_build_spec

SDK_IMPORT = "from engines.gossip.player import Guest\n"
GUEST = SDK_IMPORT + "class Mine(Guest): pass\n"
CLASSROOM = "class Player():\n    def get_action(self): pass\n"
MAPSET_IMPORT = "from engines.mapset.player import *\n"
BOTH_ROLES = MAPSET_IMPORT + "class G(Guesser): pass\nclass A(Adversary): pass\n"
JAVA_MAIN = "public class Main { public static void main(String[] args) {} }"


def detect_spec(game, files):
    encoded = {n: text if isinstance(text, bytes) else text.encode() for n, text in files.items()}
    return detect_build_spec(catalog.load(game), encoded)


def detect_entries(game, files):
    return {role: launch.entry for role, launch in detect_spec(game, files).launch.items()}


def list_staged_sources(spec):
    prefix = ".tourney/src/"
    return {n.removeprefix(prefix) for n in spec.extra if "/tourney/" not in n}


def create_skittles_source(package, name, body=""):
    return (
        f"package {package}; import skittles.sim.*; public class {name} extends Player {{{body}}}"
    )


@pytest.mark.parametrize(
    "files",
    [
        {"player.py": GUEST},
        {"player.py": "\ufeff" + GUEST.replace("\n", "\r\n")},
        {"player.py": b"# -*- coding: latin-1 -*- \xe9\n" + GUEST.encode()},
        {"player.py": "from engines.gossip.player import (talk,\n Guest as G)\nclass Mine(G): ..."},
        {"player.py": "import engines.gossip.player as p\nclass Mine(\n  p.Guest,\n): pass"},
        {"player.py": "from engines.gossip import player\nB = player.Guest\nclass Mine(B): pass"},
        {"player.py": SDK_IMPORT + "class Base(Guest): pass\nclass Mine(Base): pass"},
        {"player.py": GUEST + "'''\nclass Old(Guest): pass\n'''\n# class Older(Guest): pass"},
        {"player.py": GUEST, "old.py": GUEST, "backup/player.py": GUEST, "plot.py": "class P: ..."},
        {"player.py": "from best import Mine", "best.py": GUEST, "worst.py": GUEST},
        {"player.py": "from best import *", "best.py": GUEST},
        {"player.py": "from old import Mine as Old\n" + GUEST, "old.py": GUEST},
        {"player.py": "import base\nclass Mine(base.Mine): pass", "base.py": GUEST},
        {"player.py": "import a\n" + GUEST, "a.py": "from player import *"},
    ],
)
def test_detect_build_spec_finds_python_class(files):
    assert detect_entries("gossip", files) == {"guest": "player:Mine"}


@pytest.mark.parametrize(
    "files",
    [
        {"my player (1).py": GUEST},
        {"random.py": GUEST},
        {"team.v2.PY": GUEST},
        {"README.md": "", "my src/player.py": "import plan\n" + GUEST, "my src/plan.py": ""},
        {"player.py": "from .plan import Mine", "plan.py": GUEST},
        {"x": "", "bot/player.py": "from . import plan\n" + GUEST, "bot/plan.py": ""},
        {"x": "", "src/bot/player.py": "from bot.plan import Mine", "src/bot/plan.py": GUEST},
        {"player.py": "", "v2/player.py": GUEST},
    ],
)
def test_detect_build_spec_creates_importable_entry(tmp_path, files):
    spec = detect_spec("gossip", files)
    for name, content in ({n: t.encode() for n, t in files.items()} | spec.extra).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    launch = spec.launch["guest"]
    script = (
        "import pkgutil, random, sys; sys.path[:0] = sys.argv[1:3];"
        "print(pkgutil.resolve_name(sys.argv[3]).__name__)"
    )
    command = [
        sys.executable,
        "-c",
        script,
        tmp_path,
        tmp_path / launch.path,
        launch.entry,
    ]
    assert subprocess.check_output(command, text=True) == "Mine\n"


def test_detect_build_spec_executes_no_submitted_code(tmp_path):
    detect_spec("gossip", {"player.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n" + GUEST})
    assert not list(tmp_path.iterdir())


def test_detect_build_spec_lists_only_reachable_imports():
    files = {
        "player.py": "import numpy as np, plan\n" + GUEST,
        "plan.py": "def f():\n    from scipy.stats import norm\n# import torch",
        "plots.py": "import matplotlib",
    }
    assert detect_spec("gossip", files).imports == ("engines", "numpy", "scipy")


def test_detect_build_spec_adds_adapter_to_classroom_class():
    helper = "class Policy:\n    def get_action(self): pass\n"
    (launch,) = detect_spec("gossip", {"team_1.py": helper + CLASSROOM}).launch.values()
    assert (launch.entry, launch.adapter) == ("team_1:Player", "classroom:ClassroomGuest")


SIMULATOR = {"main.py": "", "players/team_1.py": CLASSROOM, "players/team_2.py": CLASSROOM}


def test_detect_build_spec_lists_ambiguous_classes():
    with pytest.raises(
        InvalidSubmissionError, match=r"(?s)team_1\.py:Player.*team_2\.py:Player.*entry:"
    ):
        detect_spec("gossip", SIMULATOR)


@pytest.mark.parametrize(
    "entry",
    ["players/team_2.py:Player", "players.team_2.Player", "team_2:Player", "players\\team_2.py"],
)
def test_detect_build_spec_accepts_each_entry_notation(entry):
    files = SIMULATOR | {"submission.yaml": f"entry: {entry}"}
    assert detect_entries("gossip", files) == {"guest": "team_2:Player"}


def test_detect_build_spec_accepts_entry_created_at_run_time():
    files = {"player.py": "Mine = make()", "submission.yaml": "entry: player:Mine"}
    assert detect_entries("gossip", files) == {"guest": "player:Mine"}


@pytest.mark.parametrize(
    ("source", "manifest", "expected"),
    [
        (BOTH_ROLES, "", {"guesser": "G", "adversary": "A"}),
        (BOTH_ROLES, "roles: [adversary]", {"adversary": "A"}),
        (MAPSET_IMPORT + "class G(Guesser): pass", "", {"guesser": "G"}),
        (
            MAPSET_IMPORT + "class B(Guesser, Adversary): pass",
            "",
            {"guesser": "B", "adversary": "B"},
        ),
        (BOTH_ROLES + "class H(Guesser): pass", "entry: H", {"guesser": "H", "adversary": "A"}),
        (BOTH_ROLES + "class H(Guesser): pass", "entry: {adversary: A}", {"adversary": "A"}),
    ],
)
def test_detect_build_spec_selects_roles(source, manifest, expected):
    actual = detect_entries("mapset", {"player.py": source, "submission.yaml": manifest})
    assert actual == {role: f"player:{name}" for role, name in expected.items()}


def test_detect_build_spec_omits_other_groups_class_for_unnamed_role():
    files = {
        "g1/Ours.java": "package g1; class Ours extends mapthatset.sim.Guesser {}",
        "g2/Theirs.java": "package g2; class Theirs extends mapthatset.sim.Mapper {}",
        "submission.yaml": "entry: Ours",
    }
    assert list(detect_spec("mapset", files).launch) == ["guesser"]


def test_detect_build_spec_splits_run_and_lists_standard_tools():
    manifest = "run: ./bot --name 'a b'\nbuild: cargo build && make -j1; echo node"
    spec = detect_spec("mapset", {"Submission.yml": manifest, "player.py": BOTH_ROLES})
    assert list(spec.launch) == ["guesser", "adversary"]
    assert spec.launch["guesser"].argv == ("./bot", "--name", "a b")
    assert spec.tools == ("make",)


def test_detect_build_spec_resolves_run_file_without_directory():
    spec = detect_spec("gossip", {"submission.yaml": "run: bot -v", "bot": "#!/bin/sh"})
    assert spec.launch["guest"].argv == ("./bot", "-v")


@pytest.mark.parametrize(
    ("manifest", "expected_message"),
    [
        ("roles: guesser\nrnu: x", r"submission\.yaml:2.*rnu"),
        ("roles: [mapper]", "no role 'mapper'"),
        ("roles: []", "empty"),
        ("run: ''", "empty"),
        ("run: python 'x", "cannot be split"),
        ("run: make && ./x", "no shell"),
        ('run: "a\\0b"', "not text"),
        ("run: x\nentry: G", "both"),
        ("entry: Nobody", "(?s)'Nobody' names no guesser or adversary.*player.py:G"),
        ("entry: {guesser: A}", "'A' names no guesser"),
    ],
)
def test_detect_build_spec_rejects_invalid_manifest(manifest, expected_message):
    with pytest.raises(InvalidSubmissionError, match=expected_message):
        detect_spec("mapset", {"player.py": BOTH_ROLES, "submission.yaml": manifest})


def test_detect_build_spec_suggests_run_for_script_without_class():
    with pytest.raises(InvalidSubmissionError, match=r"run: python3 'my bot\.py'"):
        detect_spec("gossip", {"my bot.py": "import sys\nfor line in sys.stdin: print('{}')"})


def test_detect_build_spec_requires_entry_for_two_languages():
    files = {"player.py": GUEST, "Main.java": JAVA_MAIN}
    with pytest.raises(InvalidSubmissionError, match=r"(?s)Main.*player\.py:Mine"):
        detect_spec("gossip", files)
    assert detect_spec("gossip", files | {"submission.yaml": "entry: Main"}).language == "java"


def test_detect_build_spec_stages_java_file_under_class_name():
    spec = detect_spec("gossip", {"g1 (2).java": "package a.b;\n/* class Old { */" + JAVA_MAIN})
    assert list_staged_sources(spec) == {"a/b/Main.java"}
    assert spec.launch["guest"].argv[-1] == "a.b.Main"
    assert "-Xmx{heap_mb}m" in spec.launch["guest"].argv


def test_detect_build_spec_compiles_only_required_java_sources():
    files = {
        "sim/Offer.java": "package skittles.sim; public class Offer { theirs }",
        "sim/Main.java": "package skittles.sim;" + JAVA_MAIN,
        "g1/Base.java": create_skittles_source("g1", "Base", "Offer o; Aid a;").replace(
            "public", "abstract"
        ),
        "g1/Ours.java": "package g1; import lib.Sums; public class Ours extends Base {}",
        "g1/Various.java": "package g1; class Various {} class Aid {}",
        "g1/Unused.java": "package g1; class Unused {}",
        "g1/Sums.java": "package lib; public class Sums { new }",
        "old/Sums.java": "package lib; public class Sums { old }",
        "g2/Theirs.java": create_skittles_source("g2", "Theirs"),
    }
    with pytest.raises(InvalidSubmissionError, match=r"friend:\n  g1\.Ours\n  g2\.Theirs\n"):
        detect_spec("skittles", files)
    spec = detect_spec("skittles", files | {"submission.yaml": "entry: Ours"})
    submitted_sources = {
        name for name in list_staged_sources(spec) if not name.startswith("skittles/sim/")
    }
    assert submitted_sources == {"g1/Base.java", "g1/Ours.java", "g1/Various.java", "lib/Sums.java"}
    assert b"new" in spec.extra[".tourney/src/lib/Sums.java"]
    assert b"theirs" not in spec.extra[".tourney/src/skittles/sim/Offer.java"]
    assert spec.launch["friend"].argv[-2:] == ("skittles.sim.Host", "g1.Ours")


def test_detect_build_spec_links_c_and_cpp_with_one_main():
    files = {
        "bot.cpp": '#include "inlined.cpp"\nint\nmain () {}',
        "inlined.cpp": "",
        "a b.c": '// int main() {}\nchar *s = "int main()";',
        "other.cpp": "auto main() -> int {}",
    }
    with pytest.raises(InvalidSubmissionError, match=r"guest:\n  bot\.cpp\n  other\.cpp\n"):
        detect_spec("gossip", files)
    spec = detect_spec("gossip", files | {"submission.yaml": "entry: bot.cpp"})
    assert spec.tools == ("g++", "gcc")
    assert "'./a b.c'" in spec.build
    assert "inlined" not in spec.build and "test" not in spec.build


KEYWORDS = (
    "class import from as def extends package public void main int Guest Player skittles.sim. a"
)
TOKENS = [*KEYWORDS.split(), *"\n\n  .*,;:=(){}<>[]#'\"\\/", "get_action", '"""']


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(TOKENS), max_size=40), st.sampled_from(["", " "]))
def test_detect_build_spec_succeeds_or_explains_for_any_text(tokens, separator):
    random_text = separator.join(tokens)
    for name, source in ("a/player.py", GUEST), ("a.java", JAVA_MAIN), ("a.c", "int main() {}"):
        try:
            assert detect_spec("gossip", {name: f"{random_text}\n{source}{random_text}"}).launch
        except InvalidSubmissionError as error:
            assert "guest" in str(error).lower()
