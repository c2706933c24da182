"""Composes the error messages of submissions that have no player, or fail to build."""

import json
import posixpath
import re
import shlex
from contextlib import suppress
from itertools import islice
from typing import Any

from engines.api import Game
from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions.build_spec import BuildSpec, Files
from orchestrator.submissions.languages.scripts import INTERPRETERS, list_protocol_scripts
from orchestrator.submissions.selection import format_names
from orchestrator.submissions.unusable_files import (
    describe_encoding_error,
    describe_file_type,
    describe_python_error,
)

_MAX_PARSED_FILES = 20
_SUBCLASS_PATTERN = re.compile(
    rb"\b(?:class|struct) (\w{1,99}+) ?(?:extends|:(?: ?public)?) ?(?:tourney[.:]++)?(\w++)"
)
_MAIN_EXAMPLES = {
    ".java": "public static void main(String[] args) { play(new NAME()); }",
    ".cpp": "int main() { NAME player; return tourney::Seat::play({&player}); }",
}
_NO_NETWORK = "A build has no network, so it cannot download dependencies."
# By a pattern that matches a build's command and log, the cause of its failure.
_BUILD_HINTS = {
    r"unnamed classes|implicitly declared classes|error: class, interface, .*\n.*void main": (
        "A `main` method outside a class requires JDK 25, and this JDK is older. Put the methods "
        "in a class, with `public static void main(String[] args)`."
    ),
    r"\A.*\b(mvnw?|gradlew?)\b": (
        f"{_NO_NETWORK} Maven and Gradle need one. Remove `build` and `run` from submission.yaml: "
        "Java sources are then compiled directly, with your .jar files and resources."
    ),
    r"\b(pip3?|npm|yarn|conda|apt-get) (install|ci)\b|\b(curl|wget|git clone) |FetchContent": (
        f"{_NO_NETWORK} Remove that step, and hand in the dependencies or ask staff for them."
    ),
    r"no matching package named|--offline was specified|[Cc]ould not resolve host": (
        f"{_NO_NETWORK} Hand them in; for Cargo, run `cargo vendor`, and save the configuration "
        "that it prints as .cargo/config.toml."
    ),
    r"error: package [\w.]++ does not exist": (
        "A package is missing. Dependencies in pom.xml or build.gradle are not downloaded, as a "
        "build has no network: hand in their .jar files, in any directory."
    ),
}


def format_no_player_error(game: Game[Any], files: Files) -> str:
    """Explain why none of `files` is a player, with the most probable cause first."""
    bases = " or ".join(dict.fromkeys(role.sdk for role in game.roles))
    message = (
        f"found no {game.name} player: no Python class extends {bases}, and no Java, C, C++ or "
        f"Rust source has a main function. Files:{format_names(files, 10)}"
    )
    scripts = list_protocol_scripts(files)
    cause = describe_source_error(game, files)
    if not cause and len(scripts) > 1:
        cause = f"several scripts could be the player:{format_names(scripts, 10)}"
    cause = cause or describe_file_type(list(files))
    return "\n".join(filter(None, [cause, message, _suggest_run_command(scripts or list(files))]))


def describe_source_error(game: Game[Any], files: Files) -> str | None:
    """Describe an error that may hide a player in `files` from detection."""
    python_errors = (describe_python_error(n, files[n]) for n in files if n.endswith(".py"))
    return (
        describe_encoding_error(files)
        or next(filter(None, islice(python_errors, _MAX_PARSED_FILES)), None)
        or _describe_missing_main(game, files)
    )


def format_build_error(files: Files, errors: list[tuple[BuildSpec, str]]) -> str:
    """Combine the error message of each attempted build, after the cause if that is known."""
    spec, message = errors[-1]
    text = f"{spec.custom_build}\n{message}"
    hints = (hint for pattern, hint in _BUILD_HINTS.items() if re.search(pattern, text))
    mentioned_files = {n: files[n] for n in files if posixpath.basename(n) in message}
    cause = describe_encoding_error(mentioned_files) or next(hints, None)
    if spec.custom_build and spec.language in ("c", "cpp"):
        command = spec.custom_build.replace(".tourney/cmake", "output")
        message = (
            "The sources do not build with their build file. Fix the errors below, or name the "
            "target and its executable in submission.yaml:\n"
            f"  build: {command}\n  run: ./YOUR_PROGRAM\n{message}"
        ) + "".join(f"\nCompiled without that file: {error}" for _, error in errors[:-1])
    return f"{cause}\n{message}" if cause and cause != message else message


def check_python_entries(built_files: Files, spec: BuildSpec) -> None:
    """Raise `InvalidSubmissionError` if the entry file of every role has a syntax error.

    The build's bytecode is the evidence, since the runtime's Python may be newer than this one.
    """
    errors = []
    for file in sorted({entry.rpartition(":")[0] for entry in spec.entries.values()}):
        directory, name = posixpath.split(file)
        bytecode_prefix = posixpath.join(directory, "__pycache__", name.removesuffix("py"))
        if file not in built_files or any(n.startswith(bytecode_prefix) for n in built_files):
            return
        errors.append(describe_python_error(file, built_files[file]) or "")
    if all(errors):
        raise InvalidSubmissionError("\n".join(errors))


def read_start_script(files: Files, name: str) -> str | None:
    """Return the command of the script `name` in package.json."""
    with suppress(KeyError, RecursionError, TypeError, ValueError):
        return str(json.loads(files["package.json"])["scripts"][name])
    return None


def _describe_missing_main(game: Game[Any], files: Files) -> str | None:
    for name, content in files.items():
        suffix = posixpath.splitext(name)[1]
        if suffix in _MAIN_EXAMPLES and (match := _SUBCLASS_PATTERN.search(content)):
            class_name, base = match[1].decode(), match[2].decode()
            if "tourney" not in name.split("/") and base in {role.sdk for role in game.roles}:
                example = _MAIN_EXAMPLES[suffix].replace("NAME", class_name)
                return f"{name} has a player class, but no main function. Add:\n  {example}"
    return None


def _suggest_run_command(names: list[str]) -> str | None:
    scripts = [
        (not re.search("player|main", name, re.IGNORECASE), name.count("/"), name, interpreter)
        for name in names
        for suffix, (interpreter, *_) in INTERPRETERS.items()
        if name.endswith(suffix)
    ]
    if not scripts:
        return None
    *_, name, interpreter = min(scripts)
    return (
        f"If {name} implements the protocol, add a submission.yaml in its directory, "
        f"with the line:\n  run: {interpreter} {shlex.quote(posixpath.basename(name))}"
    )
