"""Reads the Java and C++ SDKs, for a submission that lacks its starter's `tourney/` directory."""

from functools import cache
from pathlib import Path

from orchestrator.submissions.build_spec import LANGUAGE_SUPPORT_DIRECTORY, Files


@cache
def read_sdk_sources(game_directory: Path, language: str) -> Files:
    """Return the files that `tourney new` writes under `tourney/`, by relative path."""
    roots = LANGUAGE_SUPPORT_DIRECTORY / language, game_directory / "player" / "starters" / language
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for root in roots
        for path in sorted(root.glob("tourney/*"))
        if path.is_file()
    }
