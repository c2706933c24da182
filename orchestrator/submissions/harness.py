"""Identifies a submission's harness in game ids: its entry points and the SDK that runs them.

The first release hashed the SDK's source text and the build commands. Such a legacy id cannot be
computed again, so a submission keeps the one in its store for as long as the harness is equivalent.
"""

from pathlib import Path
from typing import Any

from engines import catalog
from engines.api import Game
from orchestrator.model.hashing import hash_value
from orchestrator.submissions.build_spec import BuildSpec

# By `BuildSpec.language`: the version of the SDK that all games share, with its support files,
# build commands and launch flags. Increment one when a working submission's moves could change.
SDK_VERSIONS = {"python": 1, "java": 1, "c": 1, "cpp": 1, "rust": 1, "command": 1}
_ID_PREFIX = "sdk:"  # a legacy id is all hexadecimal digits


def compute_harness_id(game: Game[Any], spec: BuildSpec) -> str:
    """Hash values only, so that no name of a field or module, and no flag, reaches a game id."""
    game_sdk = (
        game.sdk_version
        if catalog.is_shipped(game.name)
        else catalog.hash_sources(_list_sdk_files(game, spec.language))
    )
    versions = [game.name, game_sdk, spec.language, SDK_VERSIONS[spec.language]]
    return _ID_PREFIX + hash_value([versions, spec.entries, spec.custom_build])


def is_legacy_id(harness_id: str) -> bool:
    return not harness_id.startswith(_ID_PREFIX)


def matches_legacy_harness(game: Game[Any], spec: BuildSpec) -> bool:
    """Return whether the first release ran the same files with an equivalent harness."""
    if spec.selection_changed or SDK_VERSIONS[spec.language] != 1:
        return False
    if catalog.is_shipped(game.name):
        return game.sdk_version == 1
    return not _list_sdk_files(game, spec.language)  # a legacy id cannot show they are unedited


def _list_sdk_files(game: Game[Any], language: str) -> list[Path]:
    """List the sources that `game` adds to a seat in `language`. Rules are hashed separately."""
    if language == "java":
        return sorted(game.directory.glob("player/classroom/**/*.java"))
    paths = catalog.read_game_sources(game.directory) if language == "python" else {}
    return sorted(game.directory / path for path in paths if path.startswith("player/"))
