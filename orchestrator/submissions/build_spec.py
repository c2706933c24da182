"""Records that describe how a submission is built and launched."""

import re
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

import engines

Files = dict[str, bytes]  # content by relative path, with forward slashes

# One subdirectory per language, with its JSON library and request loop.
LANGUAGE_SUPPORT_DIRECTORY = Path(engines.__file__).parent / "languages"
MANIFEST_PATTERN = re.compile(r"submission\.ya?ml(\.txt)?", re.IGNORECASE)  # Notepad appends .txt


class LaunchSpec(Struct, frozen=True):
    """The command or Python class that a seat of one role runs in the build directory."""

    argv: tuple[str, ...] = ()  # "{heap_mb}" is replaced with a size below the memory limit
    entry: str = ""  # "module:class"
    adapter: str = ""  # the `Adapter.host` that runs `entry`
    path: str = ""  # a subdirectory of the build directory to add to `sys.path`


class BuildSpec(Struct, frozen=True):
    """The result of detection. Its field names and values are hashed into `Build.key`."""

    language: str
    launch: dict[str, LaunchSpec]  # by role
    build: str = ""  # a shell command, run in the sandbox on a writable copy of the files
    extra: Files = {}  # support files to add before the build, normally under `.tourney/`
    tools: tuple[str, ...] = ()  # executables that the runtime must provide
    imports: tuple[str, ...] = ()  # top-level Python modules that the runtime must provide
    entries: dict[str, str] = {}  # by role: the selected `Candidate.name`, or the `run` command
    custom_build: str = ""  # the `build` of submission.yaml
    # True if detection skipped an unmodified starter, a stock player or a stale binary. Games that
    # store version 1 holds for these files may have run that code.
    selection_changed: bool = False
    replaces_files: bool = False  # `extra` contains the submission's files, in another layout

    @property
    def uses_sdk(self) -> bool:
        return any(launch.entry for launch in self.launch.values())


class CandidateOrigin(StrEnum):
    """The author of a candidate."""

    GROUP = "group"
    STARTER = "starter"  # written by `tourney new`, and unmodified
    STOCK = "stock"  # distributed with a course's simulator


class Candidate(Struct, frozen=True):
    """A class or a program that could be a submission's entry point."""

    language: str
    file: str
    name: str  # the unambiguous value for `entry:`
    roles: tuple[str, ...]
    aliases: tuple[str, ...] = ()  # other values for `entry:`, in addition to `file`
    host: str = ""  # the `Adapter.host` that it requires
    is_default: bool = True  # whether it is eligible when no `entry:` names it
    origin: CandidateOrigin = CandidateOrigin.GROUP
    was_default: bool = False  # `is_default` under the selection rules of store version 1
