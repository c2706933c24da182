"""Builds a submission in the sandbox, and caches the result by content hash."""

import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import platformdirs
from msgspec import Struct

from engines import catalog
from engines.api import Game
from engines.bridges.libraries.loader import read_seat_sources
from engines.bridges.simulator import get_simulator
from engines.bridges.simulator.preloading import select_preloadable_files
from orchestrator.atomic_file import replace_atomically
from orchestrator.errors import InvalidSubmissionError
from orchestrator.model.hashing import hash_value
from orchestrator.submissions.build_spec import BuildSpec, Files
from orchestrator.submissions.c_projects import (
    install_executables,
    list_c_build_specs,
    list_portable_specs,
)
from orchestrator.submissions.detection import detect_build_spec
from orchestrator.submissions.diagnosis import check_python_entries, format_build_error
from orchestrator.submissions.file_access import select_working_directory
from orchestrator.submissions.harness import compute_harness_id, matches_legacy_harness
from orchestrator.submissions.host_check import check_host
from orchestrator.submissions.languages.python_imports import list_package_imports
from orchestrator.submissions.languages.simulator_player import SEAT_MODULE, read_seat_files
from orchestrator.submissions.launchers import check_single_process
from orchestrator.submissions.loader import hash_files, pack_tar, unpack_tar
from sandbox.backends.base import Backend
from sandbox.backends.names import BackendName
from sandbox.control_protocol import Job
from sandbox.errors import BuildError
from sandbox.host import runtime
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import Program
from sandbox.limits import Limits
from sandbox.session.build_session import run_build

DEFAULT_PRELOAD: tuple[str, ...] = ("numpy",)
# Compile once instead of in every seat. A syntax error is reported when a seat imports the file.
_BYTE_COMPILE_COMMAND = (
    "python3 -I -m compileall -qq -f --invalidation-mode unchecked-hash . || true"
)
# Standard modules that are safe to import before a fork: they open no file and start no thread.
_SHAREABLE_MODULES = """
    array bisect cmath collections copy csv dataclasses datetime decimal fractions functools heapq
    itertools json logging math numbers operator pathlib pickle pprint queue statistics string
    __future__
"""
# Those that the supervisor of a simulator's seats has already imported.
_SUPERVISOR_MODULES = "abc contextlib enum os random re signal sys time types typing uuid"
_UNLIMITED_HEAP_MB = 4096
_C_LANGUAGES = ("c", "cpp")


class Build(Struct, frozen=True):
    """A built submission."""

    key: str  # the hash of all build inputs
    submission: str  # the hash of the submitted files
    harness: str  # identifies its entry points and the SDK that runs them
    spec: BuildSpec
    archive: bytes
    matches_legacy: bool = False  # whether a legacy harness id is valid for this build

    def create_job(self, game: Game[Any], role: str, limits: Limits, debug: bool) -> Job:
        launch = self.spec.launch[role]
        if launch.argv:
            memory_mb = limits.memory_mb or _UNLIMITED_HEAP_MB
            heap_mb = str(max(16, min(memory_mb * 3 // 4, memory_mb - 80)))
            return Job(
                tuple(argument.replace("{heap_mb}", heap_mb) for argument in launch.argv),
                debug=debug,
            )
        if get_simulator(game):
            return Job(call=(f"{SEAT_MODULE}:open_seat", launch.entry), debug=debug)
        call = "engines.sdk:open_seat", game.name, role, launch.entry, launch.adapter
        main_module = launch.entry.partition(":")[0]
        return Job(call=call, path=launch.path, debug=debug, main_module=main_module)

    def create_program(self, game: Game[Any], preload: Sequence[str]) -> Program:
        files = unpack_tar(self.archive)
        directory = select_working_directory(self.spec, files)
        if not self.spec.uses_sdk:
            return Program(
                files, _list_seat_files(game), tools=self.spec.tools, working_directory=directory
            )
        # Each preloaded module makes a fork more expensive, so preload only this player's imports.
        local_names = {part.removesuffix(".py") for name in files for part in name.split("/")}
        imports = set(self.spec.imports) - local_names - {"engines"}
        modules = [name for name in _SHAREABLE_MODULES.split() if name in imports]
        if packages := imports - sys.stdlib_module_names:
            required_packages = packages | set(DEFAULT_PRELOAD)  # most packages import numpy
            modules += [name for name in preload if name.partition(".")[0] in required_packages]
        if simulator := get_simulator(game):
            standard_modules = f"{_SHAREABLE_MODULES} {_SUPERVISOR_MODULES}".split()
            preloaded = select_preloadable_files(simulator.read_public_files(), standard_modules)
            sdk_files, prepare = read_seat_files(preloaded), [f"{SEAT_MODULE}:preload", *preloaded]
        else:
            sdk_files, prepare = _list_seat_files(game), ["engines.sdk:preload", game.name]
        entry_modules = [launch.entry.partition(":")[0] for launch in self.spec.launch.values()]
        package_imports = list_package_imports(files, entry_modules)
        return Program(
            files, sdk_files, modules, prepare, self.spec.tools, package_imports, directory
        )


def _list_seat_files(game: Game[Any]) -> Files:
    files = _read_sdk_files(game.directory, game.name)
    return files | read_seat_sources() if game.library else files


@cache
def _read_sdk_files(game_directory: Path, game_name: str) -> Files:
    """Return the sources of the SDK and of one game, by their path in a sandbox instance."""
    engines_directory = Path(catalog.__file__).parent
    sdk_paths = "__init__.py", "api.py", "sdk.py"
    files = {path: (engines_directory / path).read_bytes() for path in sdk_paths}
    files |= {
        f"{game_name}/{path}": content
        for path, content in catalog.read_game_sources(game_directory).items()
    }
    return {f"engines/{path}": content for path, content in files.items()}


def get_dependency_versions(backend: Backend, spec: BuildSpec) -> str:
    """Identify the tools and packages that `spec` uses, unless an image id covers them."""
    if backend.image:
        return ""
    packages = runtime.list_package_identities(set(spec.imports) - {"engines"})
    return ", ".join([*map(runtime.get_tool_identity, spec.tools), *packages])


def get_cache_directory() -> Path:
    return platformdirs.user_cache_path("tourney")


def build_submission(pool: InstancePool, game: Game[Any], files: Files) -> Build:
    """Build `files`, or reuse a cached build.

    Raise `InvalidSubmissionError` for a fault of the submission, and `SandboxError` for an
    infrastructure failure.
    """
    spec = detect_build_spec(game, files)
    if spec.language == "command" and pool.backend.name != BackendName.NONE:
        for launch in spec.launch.values():
            check_single_process(files, list(launch.argv))
    specs, portable_specs = [spec], []
    if spec.language in _C_LANGUAGES:
        portable_specs = list_portable_specs(game, files, spec)
        specs = list_c_build_specs(files, spec) + portable_specs
    submission = hash_files(files)
    keys = [_compute_build_key(pool.backend, submission, spec) for spec in specs]
    errors = []
    # A cached build of a later spec shows that the earlier ones fail.
    for spec, key in sorted(
        zip(specs, keys, strict=True), key=lambda pair: not _get_cache_path(pair[1]).exists()
    ):
        try:
            archive = _build_archive(pool, files, spec, _get_cache_path(key))
        except (BuildError, InvalidSubmissionError) as error:
            errors.append((spec, str(error)))
            continue
        return Build(
            key,
            submission,
            compute_harness_id(game, spec),
            msgspec.structs.replace(spec, extra={}),
            archive,
            matches_legacy_harness(game, spec),
        )
    check_host(pool, specs)
    raise InvalidSubmissionError(format_build_error(files, errors[-len(portable_specs or specs) :]))


def _compute_build_key(backend: Backend, submission: str, spec: BuildSpec) -> str:
    tools = [] if backend.image else [runtime.get_tool_identity(tool) for tool in spec.tools]
    return hash_value([submission, spec, backend.identity, tools, backend.name == BackendName.NONE])


def _get_cache_path(key: str) -> Path:
    return get_cache_directory() / f"{key}.tar"


def _build_archive(pool: InstancePool, files: Files, spec: BuildSpec, cache_path: Path) -> bytes:
    command = spec.build
    if spec.uses_sdk:
        command = f"(\n{command or ':'}\n) && ({_BYTE_COMPILE_COMMAND})"
    program = Program(spec.extra if spec.replaces_files else files | spec.extra, tools=spec.tools)
    if not command:
        return pack_tar(dict(program.files))
    if cache_path.exists():
        return cache_path.read_bytes()
    built_files = unpack_tar(run_build(pool, program, command))
    if spec.uses_sdk:
        check_python_entries(built_files, spec)
    elif spec.language in _C_LANGUAGES and spec.custom_build:
        built_files = install_executables(built_files, spec)
    archive = pack_tar(built_files)
    cache_path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with replace_atomically(cache_path) as temporary_path:
        temporary_path.touch(0o600)
        temporary_path.write_bytes(archive)
    return archive
