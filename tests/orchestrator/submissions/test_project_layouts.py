"""Projects play as build tools, IDEs and browsers leave them, in both sandboxes."""

import io
import json
import shutil
import subprocess
import zipfile

import pytest

from engines import catalog
from orchestrator.errors import InvalidSubmissionError, UserError
from orchestrator.gameplay.referee import BuiltPlayer
from orchestrator.services.local_session import LocalOptions, open_local_session
from orchestrator.submissions.c_projects import list_c_build_specs
from orchestrator.submissions.detection import detect_build_spec
from orchestrator.submissions.discovery import find_submissions
from orchestrator.submissions.launchers import check_single_process
from orchestrator.submissions.loader import read_submission_files
from orchestrator.submissions.submission import load_submission

pytestmark = pytest.mark.usefixtures("require_compilers")

# Each player logs "marker=7", and plays the adversary of Map that Set with n=2 for one round.
PYTHON = """from engines.mapset.player import Adversary
class Player(Adversary):
    def mapping(self, previous):
        print("marker=7")
        return [1, 2]
"""
JAVA = """import tourney.*;
public class Player extends Adversary {
    protected int[] mapping(Previous previous) {
        System.err.println("marker=" + VALUE);
        return new int[] {1, 2};
    }
    public static void main(String[] args) { play(new Player()); }
}
"""
READ_RESOURCE = 'new java.util.Scanner(Player.class.getResourceAsStream("%s")).next()'
JAVA_HELLO = 'class %s { public static void main(String[] a) { System.out.print("Hello"); } }'
COMPACT_JAVA = """import tourney.*;
class Bot extends Adversary {
    protected int[] mapping(Previous previous) {
        IO.println("marker=7");
        return new int[] {1, 2};
    }
}
void main() { Seat.play(new Bot()); }
"""
C = r"""#include <stdio.h>
int main(void) {
    char line[4096];
    fprintf(stderr, "marker=%d\n", MARKER);
    while (fgets(line, sizeof line, stdin)) puts("{\"mapping\":[1,2]}"), fflush(stdout);
}
"""
C_WITH_DEFAULT = f"#ifndef MARKER\n#define MARKER 1\n#endif\n{C}"
CPP = """#include "tourney/mapset.hpp"
struct Bot : tourney::Adversary {
    std::vector<int> mapping() override {
        fputs("marker=7", stderr);
        return {1, 2};
    }
};
int main() { Bot bot; return tourney::Seat::play({&bot}); }
"""
RUST = """fn main() {
    eprintln!("marker=7");
    for _ in std::io::stdin().lines() { println!("{}", r#"{"mapping":[1,2]}"#); }
}
"""
CARGO_MANIFEST = '[package]\nname = "my-bot"\nedition = "2024"\nrust-version = "1.100"\n'
NODE_MODULES = {f"node_modules/p{index // 100}/{index}.js": "" for index in range(6000)}
GTEST = "#include <gtest/gtest.h>\nTEST(Bot, Plays) {}\n"


def create_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_submission(directory, content, name="g7.zip"):
    content = create_zip(content) if isinstance(content, dict) else content
    (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory / name


def encode_files(files):
    return {name: content.encode() for name, content in files.items()}


@pytest.fixture(scope="module", params=["native", "docker"])
def session(request):
    if request.param == "docker":
        request.getfixturevalue("docker")
    options = LocalOptions(params=["n=2", "rounds=1"], sandbox=request.param)
    with open_local_session("mapset", options) as local_session:
        yield local_session


def assert_plays(session, path):
    lineup = [*session.build_players(["plodder"]), BuiltPlayer("g7", session.build_player(path))]
    output = session.create_referee().play_game(session.create_deal(0), lineup)
    [seat] = [seat for seat in output.seats if seat.role == "adversary"]
    assert (seat.status, seat.illegal) == ("ok", 0), seat.log
    assert "marker=7" in seat.log


SCRIPT = """import json, sys
for line in sys.stdin:
    print("marker=7", json.loads(line)["type"], file=sys.stderr)
    print('{"mapping":[1,2]}')
"""
PLAYABLE = {
    "script-without-flush": {"main.py": "import loop", "loop.py": SCRIPT, "plot.py": ""},
    "user-name": {"player.py": f"import getpass\ngetpass.getuser()\n{PYTHON}"},
    "windows-data-paths": {
        "player.py": f'open("data\\\\W.txt"), open("Data/W.TXT")\n{PYTHON}',
        "data/w.txt": "",
    },
    "windows-includes": {
        "main.c": f'#include "Lib\\Marker.h"\n{C}',
        "lib/marker.h": "#define MARKER 7\n",
    },
    "macos-toolchain": {
        "Makefile": "bot:\n\tg++ -stdlib=libc++ -DMARKER=INT_MAX%8 -o bot main.cpp\n",
        "main.cpp": f"int limit = INT_MAX;\n{C_WITH_DEFAULT}",
    },
    "maven": {
        "README.md": "",
        "bot/pom.xml": "<project/>",
        "bot/.mvn/wrapper/MavenWrapperDownloader.java": JAVA_HELLO % "MavenWrapperDownloader",
        "bot/.mvn/wrapper/maven-wrapper.jar": create_zip({"Wrapper.class": ""}),
        "bot/src/main/java/App.java": JAVA_HELLO % "App",
        "bot/src/main/java/edu/Player.java": "package edu;"
        + JAVA.replace("VALUE", READ_RESOURCE % "/marker.txt"),
        "bot/src/main/resources/marker.txt": "7",
        "bot/src/test/java/edu/PlayerTest.java": "package edu; import org.junit.Test;"
        "class PlayerTest { public static void main(String[] a) { new Player(); } }",
        "bot/src/test/resources/marker.txt": "0",
        "bot/target/classes/marker.txt": "0",
    },
    "make": {
        "Makefile": "CC = clang-99\nbot: src/main.c\n\t$(CC) -DMARKER=7 -o $@ $<\n",
        "src/main.c": C_WITH_DEFAULT,
        "bot": b"\x7fELF stale\0main.c\0",
    },
    "cmake": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(bot C)\n"
        'configure_file(config.h.in config.h)\ninclude_directories("${CMAKE_BINARY_DIR}")\n'
        "add_executable(bot main.c)\nadd_executable(bot_test tests/main.c)\n",
        "config.h.in": "#define MARKER 7\n",
        "main.c": f'#include "config.h"\n{C}',
        "tests/main.c": "int main(void) {}",
    },
    "unit-tests": {
        "bot.c": f"#define MARKER 7\n{C}",
        "test_bot.c": "int main(void) {}",
        "tests/moves.cpp": GTEST,
    },
    "cargo": {"Cargo.toml": CARGO_MANIFEST, "src/main.rs": RUST},
    "cargo-with-manifest": {
        "Cargo.toml": CARGO_MANIFEST,
        "src/main.rs": RUST,
        "submission.yaml": "build: cargo build --release --offline\nrun: target/release/my-bot",
    },
    "nested-zip": {"code.zip": create_zip({"bot/player.py": PYTHON}), "a.pptx": "", "b.png": ""},
    "unused-node-modules": {"player.py": PYTHON, "node_modules/a/main.c": C, **NODE_MODULES},
    "renamed-files": {
        "player-1.py": "from base import Base\nclass Player(Base): marker = 7\n",
        "base (2).py": PYTHON.replace("Player", "Base").replace('=7"', '=%d" % self.marker'),
    },
}


@pytest.mark.parametrize("layout", PLAYABLE)
def test_build_submission_plays_layout(session, tmp_path, layout):
    tool = layout.partition("-")[0]
    if tool in ("cargo", "cmake") and not shutil.which(tool):
        pytest.skip(f"requires {tool}")
    assert_plays(session, write_submission(tmp_path, PLAYABLE[layout]))


def test_build_submission_supplies_java_sdk(session, tmp_path):
    assert_plays(session, write_submission(tmp_path, JAVA.replace("VALUE", "7"), "Player (2).java"))


@pytest.mark.parametrize("session", ["native"], indirect=True)
@pytest.mark.parametrize(("name", "source"), [("bot.cpp", CPP), ("my bot.rs", RUST)], ids=range(2))
def test_build_submission_plays_lone_source(session, tmp_path, name, source):
    assert_plays(session, write_submission(tmp_path, source, name))


def test_build_submission_plays_compact_java_or_names_jdk(session, tmp_path):
    path = write_submission(tmp_path, COMPACT_JAVA, "my-bot (1).java")
    try:
        assert_plays(session, path)
    except InvalidSubmissionError as error:
        version = subprocess.check_output(["javac", "--version"], text=True).split()[1]
        assert int(version.partition(".")[0]) < 25
        assert "requires JDK 25" in str(error).splitlines()[0]


def create_manifest(run, **files):
    return {"submission.yaml": f"run: {run}", **files}


REJECTED = {
    "run-sh": (
        create_manifest("./run.sh") | {"run.sh": '#!/bin/bash\npython3 bot.py "$@"\n'},
        r"a seat is one process, but `run.sh`.*\n  run: python3 bot.py$",
    ),
    "compiling-script": (
        create_manifest("sh go.sh") | {"go.sh": 'cd "$(dirname "$0")"\nmake\nexec ./bot\n'},
        r"a seat is one process.*\n  build: make\n  run: ./bot$",
    ),
    "npm-start": (
        create_manifest("npm start")
        | {"package.json": json.dumps({"scripts": {"start": "node src/bot.js"}})},
        r"a seat is one process, but `npm`.*\n  run: node src/bot.js$",
    ),
    "gradle-run": (create_manifest("./gradlew run", gradlew="#!/bin/sh"), "a seat is one process"),
    "notebook": ({"player.ipynb": "{}"}, "player.ipynb is a Jupyter notebook.*Export it"),
    "jar": ({"bot.jar": "PK"}, r"bot.jar is a compiled Java archive.*\n  run: java .* bot.jar"),
    "no-main": (
        {"Player.java": JAVA.replace("main", "run")},
        r"Player.java has a player class, but no main.*\n.*play\(new Player\(\)\)",
    ),
    "two-archives": ({"a.zip": "a", "b.zip": "b"}, "a.zip is an archive beside"),
    "text-suffix": ({"player.py.txt": PYTHON}, "player.py.txt is source code that was saved"),
    "utf-16": ({"Player.java": JAVA.encode("utf-16")}, "Player.java is encoded in UTF-16"),
    "latin-1": ({"player.py": f"{PYTHON}a = 'é'".encode("latin-1")}, "player.py is not .* UTF-8"),
    "syntax-error": ({"player.py": f"{PYTHON}print 1"}, "player.py, line 6, has a syntax error"),
    "hidden-class": ({"player.py": f'"""\n{PYTHON}'}, "player.py, line 1, has a syntax error"),
    "failing-make": (
        {"Makefile": "bot:\n\tfalse\n", "main.c": C},
        r"The sources do not build.*\n  build: make\n  run: ",
    ),
    "failing-make-with-macro": (
        {"Makefile": "bot:\n\tfalse -DMARKER=7\n", "main.c": C_WITH_DEFAULT},
        "The sources do not build",
    ),
    "two-executables": (
        {"Makefile": "all:\n\tcc -DMARKER=1 -o a main.c; cc -DMARKER=2 -o b main.c", "main.c": C},
        r"(?s:.*)expected one executable for main.c, got 2\n  a\n  b",
    ),
    "download": (
        {"submission.yaml": "build: ./mvnw package\nrun: java -jar a.jar", "mvnw": "exit 1"},
        "A build has no network",
    ),
    "two-players": (
        {"a/Player.java": f"package a;{JAVA}", "b/Player.java": f"package b;{JAVA}"},
        "several candidates",
    ),
    "two-scripts": ({"a.py": SCRIPT, "b.py": SCRIPT}, r"several scripts.*\n  a.py\n  b.py"),
    "script-arguments": ({"a.py": SCRIPT, "run.sh": "python a.py --depth 3"}, "found no mapset"),
    **{
        name: ({"player.py": PYTHON, name: f"{PYTHON}    depth = 2"}, "several candidates")
        for name in ("player (1).py", "player-1.py", "player - Copy.py")
    },
    "test-that-plays": ({"bot.c": C, "test_bot.c": C}, "several candidates"),
}


@pytest.mark.parametrize("layout", REJECTED)
def test_build_submission_names_cause_first(session, tmp_path, layout):
    files, expected_pattern = REJECTED[layout]
    with pytest.raises(InvalidSubmissionError, match=f"^{expected_pattern}"):
        session.build_player(write_submission(tmp_path, files))


@pytest.mark.parametrize(
    "script", ["exec python3 bot.py\nmake", "while read a; do echo $((1)); done", "cd a\nexec ./b"]
)
def test_check_single_process_accepts_script_without_child_process(script):
    files = encode_files(create_manifest("./run.sh") | {"run.sh": f"#!/bin/sh\n{script}"})
    assert check_single_process(files, ["./run.sh"]) is None


@pytest.mark.parametrize(
    ("source_path", "resource_path", "expected_directory"),
    [
        ("app/src/main/java/edu/Player.java", "app/src/main/resources/a", "app/src/main/resources"),
        ("src/edu/Player.java", "src/edu/a", "src"),
        ("src/edu/Player.java", "res/a", "res"),
        ("Player.java", "a", ".tourney/resources"),
    ],
    ids=["gradle", "eclipse", "eclipse-source-directory", "flattened"],
)
def test_detect_build_spec_finds_java_resources(source_path, resource_path, expected_directory):
    source = "package edu;" + JAVA.replace("VALUE", READ_RESOURCE % "a")
    files = encode_files({source_path: source, resource_path: "7"})
    spec = detect_build_spec(catalog.load("mapset"), files)
    argv = spec.launch["adversary"].argv
    assert expected_directory in argv[argv.index("-cp") + 1].split(":")
    assert (".tourney/resources/edu/a" in spec.extra) == (source_path == "Player.java")


def test_list_c_build_specs_keeps_direct_build_if_flags_select_no_code():
    makefile = "bot:\n\tcc -DNDEBUG -D_GNU_SOURCE -o bot main.c # -DMARKER=2\n"
    files = encode_files({"Makefile": makefile, "main.c": C_WITH_DEFAULT})
    spec = detect_build_spec(catalog.load("mapset"), files)
    assert list_c_build_specs(files, spec)[0] is spec


@pytest.mark.parametrize(
    "files",
    [
        {"player-1.py": PYTHON, "bench.py": "import player"},
        {"player.py": f"import random\n{PYTHON}", "random-1.py": ""},
        {"player.py": f"{PYTHON}'w-1.txt', 'w.txt'", "w-1.txt": ""},
        {"player.py": f"import a\n{PYTHON}", "a-1.py": "1", "a-2.py": "2"},
        {"player.py": PYTHON, "data.zip": "", "a.pdf": "", "node_modules/a.js": "", "out/a": ""},
    ],
    ids=range(5),
)
def test_read_submission_files_keeps_names_and_files(tmp_path, files):
    assert read_submission_files(write_submission(tmp_path, files)) == encode_files(files)


def test_read_submission_files_keeps_packages_of_node_program(tmp_path):
    files = create_manifest("node bot.js") | {"bot.js": ""} | NODE_MODULES
    assert len(read_submission_files(write_submission(tmp_path, files))) == len(files)


def test_build_submission_plays_forking_script_without_sandbox(tmp_path):
    files = create_manifest("sh run.sh") | {"run.sh": "python3 -u a.py\nexit", "a.py": SCRIPT}
    options = LocalOptions(params=["n=2", "rounds=1"], sandbox="none")
    with open_local_session("mapset", options) as session:
        assert_plays(session, write_submission(tmp_path, files))


def test_detect_build_spec_finds_node_script():
    files = encode_files({"bot.js": "process.stdin; request.type", "package.json": "{}"})
    assert detect_build_spec(catalog.load("mapset"), files).entries["guesser"] == "node ./bot.js"


@pytest.mark.parametrize(
    ("starter_path", "template"),
    [
        ("java/Player.java", {"Main.java": JAVA_HELLO % "Main"}),
        ("cpp/player.cpp", {"main.cpp": 'int main() { puts("Hello"); }'}),
    ],
)
def test_detect_build_spec_prefers_starter_to_ide_template(starter_path, template):
    game = catalog.load("mapset")
    path = game.directory / "player/starters" / starter_path
    files = encode_files(template) | {path.name: path.read_bytes()}
    assert detect_build_spec(game, files).entries["guesser"] in (path.name, path.stem)


def test_detect_build_spec_ignores_identical_copy():
    files = encode_files({"Player.java": JAVA, "Player (1).java": JAVA})
    assert detect_build_spec(catalog.load("mapset"), files).entries["adversary"] == "Player"


@pytest.mark.parametrize("name", ["owls (1).zip", "owls - Copy.zip", "owls.tar(2).gz"])
def test_load_submission_matches_group_of_renamed_archive(tmp_path, name):
    path = write_submission(tmp_path, {"owls.py": PYTHON, "hawks.py": PYTHON}, name)
    assert b"owls.py:Player" in load_submission(catalog.load("mapset"), path)["submission.yaml"]


def test_find_submissions_rejects_two_downloads_of_one_group(tmp_path):
    for name in "g7 (1).zip", "g-1.zip", "g-2.zip":
        (tmp_path / name).touch()
    assert list(find_submissions(tmp_path)) == ["g-1", "g-2", "g7"]
    (tmp_path / "g7.zip").touch()
    with pytest.raises(UserError, match="both the group 'g7'"):
        find_submissions(tmp_path)
