import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

import engines
from engines import catalog
from orchestrator.execution.messages import compute_code_hash
from orchestrator.submissions.detection import detect_build_spec
from orchestrator.submissions.harness import compute_harness_id, matches_legacy_harness
from orchestrator.submissions.loader import read_submission_files

SKITTLES = catalog.load("skittles")


def detect_spec(course_directory, group, manifest=None):
    files = read_submission_files(course_directory / "submissions/skittles" / group)
    return detect_build_spec(SKITTLES, files | ({"submission.yaml": manifest} if manifest else {}))


def test_compute_harness_id_is_stable_in_every_language(released_course):
    """Stores contain these ids. They may change only with an SDK version."""
    expected = {
        "classroom": "sdk:bf0dc6348ed25880a7bd0b4d7b39d86f",
        "command": "sdk:65aca7c7a490af45a325eb8f7c0ad153",
        "cpp": "sdk:1a1432800ad307948f2bc57a3b7d955e",
        "entry": "sdk:0306892c59c2fdcd05fc1f9f97412f9c",
        "java": "sdk:835c2949e615583402b758af8021d979",
        "python": "sdk:a90149744f814d48438f3394bf11e225",
    }
    specs = {group: detect_spec(released_course, group) for group in expected}
    assert {group: compute_harness_id(SKITTLES, spec) for group, spec in specs.items()} == expected


def test_compute_harness_id_ignores_flags_build_commands_and_support_files(released_course):
    spec = detect_spec(released_course, "classroom")
    launch = {
        role: replace(launch_spec, argv=(*launch_spec.argv, "-Xss8m"))
        for role, launch_spec in spec.launch.items()
    }
    edited = replace(spec, launch=launch, build="javac -g *.java", extra={"Host.java": b"//"})
    assert compute_harness_id(SKITTLES, edited) == compute_harness_id(SKITTLES, spec)


def test_compute_harness_id_depends_on_the_entry_language_and_sdk_version(released_course):
    manifests = b"entry: Single", b"entry: Whole", b"run: python3 a.py", b"run: python3 b.py"
    specs = [detect_spec(released_course, "entry", manifest) for manifest in manifests]
    specs += [replace(specs[0], language="java"), replace(specs[0], custom_build="make")]
    ids = [compute_harness_id(SKITTLES, spec) for spec in specs]
    ids.append(compute_harness_id(replace(SKITTLES, sdk_version=2), specs[0]))
    assert len(set(ids)) == len(ids)


def test_rules_hash_of_a_shipped_game_follows_its_version():
    assert catalog.compute_rules_hash(SKITTLES) == "52d5024695db949e"
    assert catalog.compute_rules_hash(replace(SKITTLES, version=2)) == "version 2"


@pytest.mark.parametrize(("path", "changed_index"), [("rules.py", 0), ("player/__init__.py", 1)])
def test_game_identity_follows_source_of_staff_game(released_course, path, changed_index):
    directory = shutil.copytree(SKITTLES.directory, released_course / "sweets")
    game, spec = catalog.load(str(directory)), detect_spec(released_course, "python")
    before = catalog.compute_rules_hash(game), compute_harness_id(game, spec)
    with (directory / path).open("a") as source:
        source.write("EDITED = True\n")
    after = catalog.compute_rules_hash(game), compute_harness_id(game, spec)
    assert [index for index in (0, 1) if before[index] != after[index]] == [changed_index]
    assert not matches_legacy_harness(game, spec)


@pytest.mark.parametrize("package", ["engines", "orchestrator", "sandbox"])
def test_compute_code_hash_covers_nested_modules(tmp_path, monkeypatch, package):
    monkeypatch.setattr(engines, "__file__", str(tmp_path / "engines/__init__.py"))
    module = Path(tmp_path, package, "a/b/c/course.py")
    module.parent.mkdir(parents=True)
    module.write_text("VALUE = 1")
    before = compute_code_hash()
    module.write_text("VALUE = 2")
    assert compute_code_hash() != before
