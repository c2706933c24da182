"""Game ids contain declared versions, so one version must always denote the same behavior.

`golden_versions.json` holds a hash of the behavior of each version. Add entries; never edit one.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from engines import catalog
from orchestrator.authoring.golden import get_golden_path, hash_transcript
from orchestrator.authoring.transcript import transcribe_record
from orchestrator.services.local_session import LocalOptions, open_local_session
from orchestrator.submissions.harness import SDK_VERSIONS

GOLDEN_PATH = Path(__file__).with_name("golden_versions.json")
SCRIPTED_JAVA = Path(__file__).parent / "classroom/Scripted.java"


def assert_matches_golden(key, actual, version_name):
    expected = json.loads(GOLDEN_PATH.read_text()).get(key)
    assert expected, f'New version: add "{key}": "{actual}" to {GOLDEN_PATH.name}.'
    assert actual == expected, f"The behavior of {key} changed. Increment {version_name}."


@pytest.mark.parametrize("name", list(filter(catalog.is_shipped, catalog.list_game_names())))
def test_golden_file_changes_only_with_the_game_version(name):
    game = catalog.load(name)
    [actual] = re.findall(
        r": ([0-9a-f]{16})$", get_golden_path(game).read_text("utf-8"), re.MULTILINE
    )
    assert_matches_golden(f"{name} {game.version}", actual, "Game.version")


@pytest.mark.parametrize(
    ("name", "groups", "params"),
    [
        ("gossip", ["python", "classroom"], ["turns=4"]),
        ("mapset", ["python", "plodder"], ["n=4", "rounds=3"]),
        ("mapset", ["classroom", "classroom"], ["n=2", "rounds=3"]),
        (
            "skittles",
            ["python", "entry", "java", "classroom", "cpp", "command"],
            ["players=6", "packet=20"],
        ),
    ],
)
def test_sdk_moves_change_only_with_an_sdk_version(released_course, name, groups, params):
    submissions = released_course / "submissions"
    (submissions / "mapset/classroom").mkdir()
    shutil.copy(SCRIPTED_JAVA, submissions / "mapset/classroom")
    with open_local_session(name, LocalOptions(params, sandbox="native", seed="golden")) as session:
        game = session.game
        players = session.build_players([str(submissions / name / group) for group in groups])
        referee = session.create_referee()
        record = referee.play_game(session.create_deal(0), players).record
    languages = sorted({player.build.spec.language for player in players})
    versions = ", ".join(f"{language} {SDK_VERSIONS[language]}" for language in languages)
    assert_matches_golden(
        f"{name} {game.version}, SDK {game.sdk_version}, {versions}",
        hash_transcript(transcribe_record(game, referee.params, record)),
        "Game.sdk_version or harness.SDK_VERSIONS",
    )
