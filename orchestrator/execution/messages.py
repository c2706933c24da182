"""Messages between the dispatcher and its workers."""

from pathlib import Path
from typing import Any

from msgspec import Struct

import engines
from orchestrator.model.hashing import hash_value
from orchestrator.model.schedule import Configuration
from orchestrator.model.stored_game import EncodedGame
from orchestrator.submissions.build_spec import BuildSpec, Files

BATCH_SECONDS = 0.5  # the target duration of a batch

ObjectReference = Any  # refers to a value in the cluster's object store

_PACKAGES = ("engines", "orchestrator", "sandbox")


class NodeRequirements(Struct, frozen=True):
    """The properties that a node must share with the dispatcher's machine."""

    code_hash: str
    sandbox: str
    image: str | None
    runtime: str
    dependencies: list[tuple[BuildSpec, str]]  # with the expected `get_dependency_versions`
    hidden_paths: list[str]
    game_sources: dict[str, Files]  # of the games that are not built in, by name


class ConfigurationMessage(Struct, frozen=True):
    """Accompanies the first batch of a configuration that a worker receives."""

    configuration: Configuration
    builds: dict[str, ObjectReference]  # by submission hash
    removed_configuration_ids: list[int] = []  # the worker evicts these from its cache


class BatchResult(Struct):
    """The results of a prefix of a batch. If `error_message` is set, the next game failed."""

    games: list[EncodedGame]
    seconds: float = 0
    memory_mb: float = 0
    error_message: str | None = None
    is_engine_error: bool = False  # deterministic, so the game is not retried


def compute_code_hash() -> str:
    """Hash the path and content of every Python source file of the installed tourney."""
    root = Path(engines.__file__).parents[1]
    paths = (path.relative_to(root) for name in _PACKAGES for path in (root / name).rglob("*.py"))
    # The example course is a symbolic link in a checkout and a copy in a wheel.
    sources = [path for path in paths if "course" not in path.parts]
    return hash_value({path.as_posix(): (root / path).read_bytes() for path in sources})[:12]
