"""Recognizes the code that `tourney new` writes, as long as a group has not modified it."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from engines.api import Game
from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions.build_spec import Candidate, CandidateOrigin, Files
from orchestrator.submissions.languages.source_text import (
    C_NON_CODE_PATTERN,
    PYTHON_NON_CODE_PATTERN,
    decode_source,
    is_test_path,
    strip_comments_and_strings,
)
from orchestrator.submissions.unusable_files import describe_encoding_error

_PYTHON_CLASS_PATTERN = re.compile(r"^class[ \t]++(\w++).*+(?:\n(?![^\s#]).*+)*+", re.MULTILINE)
_COMPILED_SUFFIXES = (".java", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx")
_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".ts", ".rs", ".go", ".rb")
# Fingerprints of the starters of earlier releases, which groups still have.
_RELEASED_FINGERPRINTS = {
    "1084417c6e04359f",
    "25f93c6f514ef8ea",
    "3f970a464a8e06b5",
    "9b7d760ff4f0e812",
    "a73f65e7a43742d6",
    "aa3e91adc9c5dce7",
    "aa9734f97b814d91",
    "c735c9b834ebf67f",
    "e3818bf1c01e6135",
    "fe351a5c0433d112",
}


def list_starter_classes(game: Game[Any], source: bytes) -> set[str]:
    """Return the names of the top-level classes in Python `source` that equal a starter's."""
    fingerprints = _load_fingerprints(game.directory)
    return {name for name, value in _hash_python_classes(source).items() if value in fingerprints}


def is_starter_file(game: Game[Any], source: bytes) -> bool:
    """Return whether Java, C or C++ `source` equals a starter, ignoring comments and whitespace."""
    return _hash_code(decode_source(source), C_NON_CODE_PATTERN) in _load_fingerprints(
        game.directory
    )


def demote_auxiliary_programs(
    candidates: list[Candidate], players: list[Candidate], files: Files
) -> list[Candidate]:
    """Make only `players` the defaults. A starter outranks only an IDE's "Hello, world"."""
    has_only_templates = all(
        b"Hello" in files[c.file] and not is_test_path(c.file)
        for c in candidates
        if c not in players
    )
    if any(has_only_templates or player.origin is CandidateOrigin.GROUP for player in players):
        return [replace(candidate, is_default=candidate in players) for candidate in candidates]
    return candidates


def check_no_shadowed_player(game: Game[Any], files: Files, starter_file: str) -> None:
    """Raise `InvalidSubmissionError` if one of `files` resembles a player with no entry point."""
    if encoding_error := describe_encoding_error(files):
        raise InvalidSubmissionError(
            f"{encoding_error}\nThe only other player, {starter_file}, is the unmodified starter."
        )
    bases = "|".join(re.escape(role.sdk) for role in game.roles if role.sdk) or "Seat"
    subclass_pattern = re.compile(
        rf"(?:\bextends|:\s*+(?:public)?)\s*+(?:tourney(?:\.|::))?(?:{bases})\b"
    )
    for name, source in files.items():
        if "tourney" in name.split("/"):
            continue
        if name.lower().endswith(_COMPILED_SUFFIXES):
            if not subclass_pattern.search(strip_comments_and_strings(source, C_NON_CODE_PATTERN)):
                continue
            remedy = "start its class from a main function"
        elif name.lower().endswith(_SCRIPT_SUFFIXES) and re.search(rb"(?i)\bstdin\b", source):
            remedy = "set `run` in submission.yaml to the command that starts it"
        elif name.lower().endswith((".py", ".ipynb")) and re.search(
            rf"\bclass\s++\w++\((?:\w++\.)*+(?:{bases})\)", decode_source(source)
        ):
            remedy = "name its class, which must be at the top level of a .py file, as `entry`"
        else:
            continue
        raise InvalidSubmissionError(
            f"{starter_file} is the unmodified starter, and {name} looks like a player with "
            f"no entry point. To play {name}, {remedy}. To play the starter, name it as "
            "`entry` in submission.yaml."
        )


@cache
def _load_fingerprints(game_directory: Path) -> frozenset[str]:
    fingerprints = set(_RELEASED_FINGERPRINTS)
    for path in game_directory.glob("player/starters/*/*"):
        if path.suffix == ".py":
            fingerprints.update(_hash_python_classes(path.read_bytes()).values())
        elif path.suffix in _COMPILED_SUFFIXES:
            fingerprints.add(_hash_code(decode_source(path.read_bytes()), C_NON_CODE_PATTERN))
    return frozenset(fingerprints)


def _hash_python_classes(source: bytes) -> dict[str, str]:
    matches = _PYTHON_CLASS_PATTERN.finditer(decode_source(source))
    return {match[1]: _hash_code(match[0], PYTHON_NON_CODE_PATTERN) for match in matches}


def _hash_code(code: str, non_code_pattern: re.Pattern[str]) -> str:
    """Hash `code` without comments, docstrings and whitespace. Other string literals count."""
    ignored_prefixes = ("#", "/", '"""')
    code = non_code_pattern.sub(lambda m: "" if m[0].startswith(ignored_prefixes) else m[0], code)
    return hashlib.sha256("".join(code.split()).encode()).hexdigest()[:16]
