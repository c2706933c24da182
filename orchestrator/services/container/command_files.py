"""Determines the files that a command reads and writes."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from orchestrator.config.course import Course, load_course
from orchestrator.errors import UserError
from orchestrator.storage.store import Store

_COURSE_NAME = "tournaments.yaml"
_OUTPUT_PARAMETERS = ["replay_path", "transcript_path"]


class CommandFiles(Struct, frozen=True):
    """Paths as the command spells them, so with their symlinks unresolved."""

    inputs: list[Path]
    outputs: list[Path]  # regular files
    results_directory: Path | None
    writes_results: bool


def _list_course_paths(course: Course) -> list[Path]:
    paths = [course.path, course.submissions, course.server_directory]
    paths += [course.roster] if course.roster else []
    for tournament in course.tournaments:
        paths += [tournament.game_path] if tournament.game_path else []
        paths += tournament.instance_files
        paths += [path for role_paths in tournament.fixed.values() for path in role_paths]
    # A game's or a group's directory may be a symlink. Links inside a submission stay links.
    return [*paths, *course.submissions.glob("*"), *course.submissions.glob("*/*")]


def _list_stored_paths(results: Path) -> list[Path]:
    """List `results` and the game directories that its store refers to."""
    references = []
    with contextlib.suppress(UserError), Store.open_for_reading(results) as store:
        references = list(store.read_schedule().game_directories.values())
    return [results, *(results / each for each in references if (results / each).is_dir())]


def _list_argument_paths(parameters: Mapping[str, Any]) -> list[Path]:
    """List the existing paths among the games, players and values in `parameters`."""
    words = [parameters.get(name) for name in ("game", "player_a", "player_b", "course")]
    words += [*parameters.get("players", ()), *parameters.get("opponents", ())]
    for pair in parameters.get("replacements", ()):  # a group's name may contain "=", too
        words += [pair[index + 1 :] for index, character in enumerate(pair) if character == "="]
    values = [pair.partition("=")[2] for pair in parameters.get("params", ())]
    return [
        *filter(os.path.exists, _expand_paths(words)),
        *filter(os.path.isfile, _expand_paths(values)),  # instance files
    ]


def _expand_paths(words: Iterable[str | Path | None]) -> list[Path]:
    # `Path.expanduser` raises for a word like "~5".
    return [Path(os.path.expanduser(word)) for word in words if word]  # noqa: PTH111


def list_command_files(command: str, parameters: Mapping[str, Any]) -> CommandFiles:
    """`parameters` are the parsed arguments of `command`, by the names in its callback."""
    if command == "run":
        file = parameters["file"]
        course_path = file / _COURSE_NAME if file.is_dir() else file
        results = parameters["out"] or course_path.parent / "results"
        inputs = _list_course_paths(load_course(course_path))
    else:
        results, inputs = parameters.get("results_directory"), _list_argument_paths(parameters)
    inputs += _list_stored_paths(results) if results else []
    outputs = [parameters[name] for name in _OUTPUT_PARAMETERS if parameters.get(name)]
    return CommandFiles(inputs, outputs, results, command == "run" and not parameters["dry_run"])
