"""Submitted binaries never run instead of their sources."""

import subprocess

import pytest

from engines import catalog
from orchestrator.submissions.builder import build_submission
from orchestrator.submissions.detection import detect_build_spec
from orchestrator.submissions.loader import unpack_tar
from sandbox.backends.selection import select_backend
from sandbox.instances.pool import InstancePool

pytestmark = pytest.mark.usefixtures("require_compilers")

MAIN = b'#include <stdio.h>\nint main(void) { puts("from source"); }\n'
MAKEFILE = b"bot: main.o\n\tcc -o bot main.o\n"
MACH_O = b"\xcf\xfa\xed\xfe stale"
JAVA = b'package a; class Main { public static void main(String[] s) { "from source".trim(); } }'


def build_files(files):
    with InstancePool(select_backend("native", None)[0]) as pool:
        build = build_submission(pool, catalog.load("gossip"), files)
    assert build.spec.selection_changed
    return unpack_tar(build.archive)


@pytest.mark.parametrize(
    ("manifest", "makefile"),
    [
        (b"build: make\nrun: ./bot", MAKEFILE),
        (b"build: make\nrun: env ./bot", b"bot:\n\tcc -o bot main.c\n"),
        (b"build: test -f bot || cc -o bot main.c\nrun: ./bot", None),
        (b"run: ./bot", MAKEFILE),
        (b"build: chmod +x bot\nrun: bot", None),
    ],
)
def test_build_submission_recompiles_c_program(manifest, makefile):
    files = {"main.c": MAIN, "main.o": MACH_O, "bot": MACH_O, "submission.yaml": manifest}
    built = build_files(files | ({"Makefile": makefile} if makefile else {}))
    assert b"from source" in built["bot"]


def test_build_submission_recompiles_class_file():
    files = {"src/a/Main.java": JAVA, "bin/a/Main.class": b"stale"}
    built = build_files(files | {"submission.yaml": b"run: java -cp bin a.Main"})
    assert b"from source" in built["bin/a/Main.class"]


def test_build_submission_links_prebuilt_object_without_source(tmp_path):
    command = ["cc", "-xc", "-c", "-", "-o", tmp_path / "vendor.o"]
    subprocess.run(command, input=b'char vendor[] = "prebuilt";', check=True)
    files = {
        "main.c": MAIN,
        "vendor.o": (tmp_path / "vendor.o").read_bytes(),
        "Makefile": b"bot: main.o vendor.o\n\tcc -o bot $^\n",
        "submission.yaml": b"build: make\nrun: ./bot",
    }
    assert b"prebuilt" in build_files(files)["bot"]


def test_build_submission_removes_extension_that_shadows_source():
    player = b"import plan\nfrom engines.gossip.player import Guest\nclass Mine(Guest): pass"
    files = {"player.py": player, "plan.py": b"", "plan.abi3.so": b"\x7fELF PyInit_plan"}
    assert "plan.abi3.so" not in build_files(files)


@pytest.mark.parametrize(
    ("build", "binaries"), [("make", {}), ("cc -o bot main.c", {"bot": MACH_O})]
)
def test_detect_build_spec_keeps_build_that_compiles_sources(build, binaries):
    files = {"main.c": MAIN, "submission.yaml": f"build: {build}\nrun: ./bot".encode()}
    spec = detect_build_spec(catalog.load("gossip"), files | binaries)
    assert (spec.build, spec.selection_changed) == (build, False)
