"""Detects a submission's language and entry points, without executing it."""

import posixpath
import re
import shlex
from typing import Any, Protocol

from msgspec.structs import replace

from engines.api import Game
from engines.bridges.simulator import get_simulator
from orchestrator.errors import InvalidSubmissionError
from orchestrator.model.manifest import SubmissionManifest
from orchestrator.submissions.artifacts import (
    create_java_build,
    create_rebuild_prefix,
    format_remove_command,
    is_compiled,
    is_compiling,
    list_commands,
    list_shadowing_files,
)
from orchestrator.submissions.build_spec import (
    BuildSpec,
    Candidate,
    CandidateOrigin,
    Files,
    LaunchSpec,
)
from orchestrator.submissions.diagnosis import describe_source_error, format_no_player_error
from orchestrator.submissions.dispensable_files import is_third_party
from orchestrator.submissions.languages.c import CSources
from orchestrator.submissions.languages.java import JavaSources
from orchestrator.submissions.languages.python import PythonSources
from orchestrator.submissions.languages.rust import RustSources
from orchestrator.submissions.languages.scripts import find_script_command
from orchestrator.submissions.languages.simulator_player import SimulatorSources
from orchestrator.submissions.languages.starters import check_no_shadowed_player
from orchestrator.submissions.manifest import read_manifest
from orchestrator.submissions.paths import check_paths
from orchestrator.submissions.renamed_files import remove_identical_copies
from orchestrator.submissions.selection import (
    format_names,
    is_selection_changed,
    select_by_group_name,
    select_candidates,
)
from sandbox.host.runtime import TOOLS

_MAX_COMMAND_BYTES = 100_000  # Linux limits one argument to 128 KiB
_ORIGIN_REMARKS = {
    CandidateOrigin.GROUP: [],
    CandidateOrigin.STARTER: ["unmodified starter"],
    CandidateOrigin.STOCK: ["stock player"],
}


class LanguageSources(Protocol):
    """A submission's files in one language."""

    def find_candidates(self) -> list[Candidate]: ...

    def create_build_spec(self, selected: dict[str, Candidate]) -> BuildSpec: ...


def detect_build_spec(game: Game[Any], files: Files) -> BuildSpec:
    """Return how to build and launch `files`, or raise `InvalidSubmissionError`."""
    manifest = read_manifest(files)
    roles = _list_allowed_roles(game, manifest)
    spec = (
        _detect_from_sources(game, files, manifest, roles)
        if manifest.run is None
        else _create_command_spec(game, files, manifest, roles)
    )
    spec = replace(spec, custom_build=manifest.build or "")
    remove_command = format_remove_command(list_shadowing_files(files, spec.language))
    if remove_command and (spec.build or spec.uses_sdk):
        spec = replace(spec, build=remove_command + spec.build, selection_changed=True)
    for command in (spec.build, *(" ".join(launch.argv) for launch in spec.launch.values())):
        if re.search("[\0\ud800-\udfff]", command) or len(command.encode()) > _MAX_COMMAND_BYTES:
            raise InvalidSubmissionError(
                f"the command {command!r:.80} exceeds {_MAX_COMMAND_BYTES:,} bytes, or is not text"
            )
    check_paths(files | spec.extra)
    return spec


def describe_entries(game: Game[Any], files: Files) -> dict[str, str]:
    """Describe the class, file or command that plays each role. The text is untrusted."""
    spec = detect_build_spec(game, files)
    if spec.language == "command":
        return spec.entries
    manifest = read_manifest(files)
    candidates = _list_candidates(_parse_sources(game, files, manifest))
    descriptions = {}
    for role, candidate in select_candidates(
        candidates, manifest, _list_allowed_roles(game, manifest)
    ).items():
        remarks = [] if candidate.name.startswith(candidate.file) else [candidate.file]
        remarks += _ORIGIN_REMARKS[candidate.origin]
        descriptions[role] = candidate.name + (f" ({', '.join(remarks)})" if remarks else "")
    return descriptions


def list_unused_players(game: Game[Any], files: Files) -> list[str]:
    """List the group's Python players that lost to `player.py`, without an `entry` to say so."""
    manifest = read_manifest(files)
    if manifest.run is not None or manifest.entry is not None:
        return []
    candidates = _list_candidates(_parse_sources(game, files, manifest))
    if not candidates:
        return []
    selected = select_candidates(candidates, manifest, _list_allowed_roles(game, manifest))
    selected_files = {candidate.file for candidate in selected.values()}
    return sorted(
        {
            c.name
            for c in candidates
            if c.language == "python"
            and c.origin is CandidateOrigin.GROUP
            and c.file not in selected_files
        }
    )


def find_group_entries(game: Game[Any], files: Files, group: str) -> dict[str, str]:
    """Return the `entry` for each role if the name of `group` decides it, or else no entries."""
    manifest = read_manifest(files)
    if manifest.run is not None or manifest.entry is not None:
        return {}
    candidates = _list_candidates(_parse_sources(game, files, manifest))
    selected = select_by_group_name(
        candidates, manifest, _list_allowed_roles(game, manifest), group
    )
    return {role: candidate.name for role, candidate in selected.items()}


def _list_allowed_roles(game: Game[Any], manifest: SubmissionManifest) -> list[str]:
    """List the roles that `manifest` allows, in the game's order."""
    game_roles = [role.name for role in game.roles]
    requested_roles = game_roles if manifest.roles is None else manifest.roles
    if isinstance(requested_roles, str):
        requested_roles = requested_roles.replace(",", " ").split()
    if not requested_roles:
        raise InvalidSubmissionError("submission.yaml: `roles` is empty")
    for name in [*requested_roles, *(manifest.entry if isinstance(manifest.entry, dict) else ())]:
        if name not in game_roles:
            raise InvalidSubmissionError(
                f"submission.yaml: {game.name} has no role {name!r:.80}; "
                f"expected one of: {', '.join(game_roles)}"
            )
    return [name for name in game_roles if name in requested_roles]


def _create_command_spec(
    game: Game[Any], files: Files, manifest: SubmissionManifest, roles: list[str]
) -> BuildSpec:
    if get_simulator(game):
        raise InvalidSubmissionError(f"submission.yaml: remove `run`; {game.name} imports players")
    if manifest.entry is not None:
        raise InvalidSubmissionError("submission.yaml has both `run` and `entry`: remove one")
    argv = _split_command(manifest.run) if isinstance(manifest.run, str) else manifest.run
    if not argv:
        raise InvalidSubmissionError("submission.yaml: `run` is empty")
    if argv[0] in files and "/" not in argv[0]:  # prevent a PATH lookup
        argv = [f"./{argv[0]}", *argv[1:]]
    build = _force_compilation(game, files, manifest.build or "", argv)
    launch = dict.fromkeys(roles, LaunchSpec(tuple(argv)))
    entries = dict.fromkeys(roles, shlex.join(argv))
    tools, is_changed = _list_tools(f"{argv[0]}\n{build}"), build != (manifest.build or "")
    return BuildSpec(
        "command", launch, build, tools=tools, entries=entries, selection_changed=is_changed
    )


def _force_compilation(game: Game[Any], files: Files, build: str, argv: list[str]) -> str:
    """Extend `build` so that `argv` starts what the sources compile to, not a stale binary."""
    program = posixpath.normpath(argv[0])
    if is_compiling(build):
        return create_rebuild_prefix(files, build, argv) + build
    if program == "java":
        return "\n".join(filter(None, [create_java_build(files), build]))
    sources = CSources(game, files)
    if not (
        is_compiled(program, files.get(program, b""))
        and (main_candidates := sources.find_candidates())
    ):
        return build
    if files.keys() & {"Makefile", "makefile", "GNUmakefile"}:
        return f"{create_rebuild_prefix(files, 'make', argv)}make && {build or ':'}"
    if len(main_candidates) > 1:
        raise InvalidSubmissionError(
            f"submission.yaml: `run` starts {program}, a binary that may be older than its "
            "sources. Set `build` to the command that compiles it."
        )
    compiled = sources.create_build_spec({"": main_candidates[0]})
    move = shlex.join(["mv", compiled.launch[""].argv[0], f"./{program}"])
    return f"{compiled.build} && {move} && {build or ':'}"


def _split_command(command: str) -> list[str]:
    try:
        argv = shlex.split(command[: _MAX_COMMAND_BYTES + 1])
    except ValueError as error:
        raise InvalidSubmissionError(f"submission.yaml: `run` cannot be split: {error}") from None
    if {"&&", "||", "|", ";", "<", ">", "2>&1"}.intersection(argv):
        raise InvalidSubmissionError(
            "submission.yaml: `run` starts one program, with no shell, so it cannot chain or "
            "redirect commands. Put preparatory commands in `build`."
        )
    return argv


def _list_tools(script: str) -> tuple[str, ...]:
    """List the members of `TOOLS` that the shell `script` invokes."""
    return tuple(sorted(list_commands(script).intersection(TOOLS)))


def _parse_sources(
    game: Game[Any], files: Files, manifest: SubmissionManifest
) -> dict[str, LanguageSources]:
    if simulator := get_simulator(game):
        return {"python": SimulatorSources(simulator, files)}
    if manifest.entry is None:
        files = remove_identical_copies(files)
    own_files = _list_own_files(files)
    jars = {name: content for name, content in files.items() if name.endswith(".jar")}
    return {
        "python": PythonSources(game, files, manifest),
        "java": JavaSources(game, dict(sorted((own_files | jars).items()))),
        "c": CSources(game, own_files),
        "rust": RustSources(game, own_files),
    }


def _list_own_files(files: Files) -> Files:
    return {name: content for name, content in files.items() if not is_third_party(name)}


def _list_candidates(languages: dict[str, LanguageSources]) -> list[Candidate]:
    candidates = [c for sources in languages.values() for c in sources.find_candidates()]
    # Rust is not a default beside a player in another language, which it may serve as a library.
    if any(c.language != "rust" and c.origin is CandidateOrigin.GROUP for c in candidates):
        return [replace(c, is_default=False) if c.language == "rust" else c for c in candidates]
    return candidates


def _detect_from_sources(
    game: Game[Any], files: Files, manifest: SubmissionManifest, roles: list[str]
) -> BuildSpec:
    languages = _parse_sources(game, files, manifest)
    candidates = _list_candidates(languages)
    if not candidates:
        own_files = _list_own_files(remove_identical_copies(files))
        argv = None if manifest.entry or get_simulator(game) else find_script_command(own_files)
        if argv is None or describe_source_error(game, own_files):
            raise InvalidSubmissionError(format_no_player_error(game, own_files))
        return _create_command_spec(game, files, replace(manifest, run=argv), roles)
    selected = select_candidates(candidates, manifest, roles)
    if manifest.entry is None and all(
        c.origin is CandidateOrigin.STARTER for c in selected.values()
    ):
        starter_file = next(iter(selected.values())).file
        detected_files = {c.file for c in candidates if c.origin is not CandidateOrigin.GROUP}
        other_files = {name: data for name, data in files.items() if name not in detected_files}
        check_no_shadowed_player(game, other_files, starter_file)
    language, *other_languages = {candidate.language for candidate in selected.values()}
    if other_languages:
        names = format_names(candidate.name for candidate in selected.values())
        raise InvalidSubmissionError(
            f"all roles must use one language, but the entries are:{names}"
        )
    spec = languages[language].create_build_spec(selected)
    spec = replace(
        spec,
        entries={role: candidate.name for role, candidate in selected.items()},
        selection_changed=is_selection_changed(candidates, manifest, selected),
    )
    if not manifest.build:
        return spec
    if language != "python":
        raise InvalidSubmissionError(
            "submission.yaml has `build`, so it needs `run` to start the result"
        )
    prefix = create_rebuild_prefix(files, manifest.build, [])
    build = f"{spec.build}\n{prefix}{manifest.build}".strip()
    is_changed = spec.selection_changed or bool(prefix)
    return replace(spec, build=build, tools=_list_tools(build), selection_changed=is_changed)
