"""Selects the sandbox and the paths that it hides, for every service."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from engines import catalog
from engines.api import Game
from orchestrator.config.course import Course
from orchestrator.submissions.builder import get_cache_directory
from sandbox.backends.base import Backend
from sandbox.backends.names import BackendName
from sandbox.backends.selection import select_backend
from sandbox.errors import SandboxError
from sandbox.instances.instance import SandboxInstance
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import Program


class SandboxSelection(Struct, frozen=True):
    backend: Backend
    description: str  # one line for the user, such as "docker, image course/players"
    hidden_paths: list[Path]
    is_trial_pending: bool = False  # `auto` selected Docker without starting an instance


def list_hidden_paths(
    games: Iterable[Game[Any]], course: Course | None = None, results_directory: Path | None = None
) -> list[Path]:
    """Return the absolute paths that no seat may read, even if they are inside the runtime."""
    games, paths = list(games), [get_cache_directory()]
    if results_directory:
        paths.append(results_directory)
    if course:
        paths += [course.path, course.submissions, course.server_directory]
        paths.append(course.path.parent / "results")
        paths += [course.roster] if course.roster else []
        for tournament in course.tournaments:
            games.append(tournament.game)
            paths += tournament.instance_files
            paths += [path for role_paths in tournament.fixed.values() for path in role_paths]
    paths += [game.directory for game in games if not catalog.is_built_in(game.name)]
    return list(dict.fromkeys(path.resolve() for path in paths))


def select_sandbox(
    name: str,
    image: str | None,
    hidden_paths: Sequence[Path],
    is_trusted: Callable[[], bool] = lambda: False,
    defers_trial: bool = False,
) -> SandboxSelection:
    """Select the backend for a `--sandbox` value.

    Raise `SandboxUnavailableError` if it is `native` on a host that denies namespaces, unless
    `is_trusted()`: without namespaces, /proc leaks data between seats. With `defers_trial`, `auto`
    assumes that a daemon which answers can start an instance.
    """
    backend, docker_error = select_backend(name, image, hidden_paths)
    is_fallback_allowed = name == BackendName.AUTO and not (image or docker_error)
    if is_fallback_allowed and not defers_trial and (docker_error := try_docker(backend)):
        backend = select_backend(BackendName.NATIVE, None, hidden_paths)[0]
    if backend.name == BackendName.NATIVE and is_trusted():
        backend.namespaces_optional = True
    _check_namespaces(backend)
    description = f"{backend.name}, image {image}" if image else backend.name
    if backend.name == BackendName.NONE:
        description += " (players run without isolation)"
    elif name == BackendName.NATIVE_INSECURE:
        description += " (namespaces are optional; without them, /proc leaks data between players)"
    elif docker_error:
        description += f" ({docker_error.partition('. ')[0]})"
    return SandboxSelection(
        backend, description, list(hidden_paths), is_fallback_allowed and defers_trial
    )


def try_docker(backend: Backend) -> str | None:
    """Return the reason if the daemon answers but cannot start an instance."""
    try:
        _start_empty_instance(backend)
    except SandboxError as error:
        return " ".join(str(error).replace(". ", ": ", 1).split())
    return None


def _start_empty_instance(backend: Backend) -> None:
    with InstancePool(backend) as pool:
        SandboxInstance(backend, pool.workspace, Program({}), 0).close()


def _check_namespaces(backend: Backend) -> None:
    """Start an empty instance, which fails if `backend` requires namespaces and has none."""
    if backend.name == BackendName.NATIVE and not backend.namespaces_optional:
        _start_empty_instance(backend)
