"""Plays batches of games on one core. It shares no file system with the dispatcher."""

import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.msgpack import Decoder, encode

from engines import catalog
from engines.api import Deal, Game
from orchestrator.errors import EngineError
from orchestrator.execution.messages import (
    BATCH_SECONDS,
    BatchResult,
    ConfigurationMessage,
    NodeRequirements,
    ObjectReference,
    compute_code_hash,
)
from orchestrator.gameplay.referee import BuiltPlayer, Referee
from orchestrator.model.hashing import hash_value
from orchestrator.model.results import (
    GameResult,
    aggregate_curves,
    aggregate_group_results,
    aggregate_logs,
)
from orchestrator.model.schedule import Entrant, ScheduledGame
from orchestrator.model.stored_game import EncodedGame, GameProvenance
from orchestrator.submissions.build_spec import BuildSpec
from orchestrator.submissions.builder import Build, get_cache_directory, get_dependency_versions
from orchestrator.submissions.host_check import check_host
from sandbox.backends.selection import select_backend
from sandbox.errors import SandboxError, SandboxUnavailableError
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import write_files

_MAX_BATCH_SECONDS = 3 * BATCH_SECONDS
_decode_games = Decoder(list[ScheduledGame]).decode


class _ConfigurationState(Struct):
    message: ConfigurationMessage
    setup_hash: str
    referee: Referee | None = None  # created for the first game, where an error fails that game


class Worker:
    def __init__(self, fetch_object: Callable[[ObjectReference], Any]) -> None:
        """Use `fetch_object` to read values from the cluster's object store."""
        self._fetch_object = fetch_object
        self._host = socket.gethostname()
        self._pool: InstancePool | None = None
        self._games: dict[str, Game[Any]] = {}
        self._configurations: dict[int, _ConfigurationState] = {}
        self._builds: dict[tuple[str, str], Build] = {}
        self._checked_dependencies: set[str] = set()

    def open(self, requirements: NodeRequirements, skip_checks: bool) -> str:
        """Prepare the sandbox, and return the workspace path.

        Raises `SandboxError` if this node does not meet `requirements`.
        """
        hidden_paths = [get_cache_directory(), *map(Path, requirements.hidden_paths)]
        self._backend = select_backend(requirements.sandbox, requirements.image, hidden_paths)[0]
        self._backend.adopt_identity([requirements.runtime])
        self._pool = InstancePool(self._backend)
        if not skip_checks:
            self._check_match("code_hash", requirements.code_hash, compute_code_hash())
            self._check_match("runtime", requirements.runtime, self._backend.identity)
            for build_spec, expected_versions in requirements.dependencies:
                self._check_dependencies(build_spec, expected_versions)
            check_host(self._pool, [spec for spec, _ in requirements.dependencies])
        self._checked_dependencies = {versions for _, versions in requirements.dependencies}
        self._pool.pin_to_core()
        for name, files in requirements.game_sources.items():
            write_files(self._pool.workspace.path / name, files)
            self._games[name] = catalog.load(str(self._pool.workspace.path / name))
        return str(self._pool.workspace.path)

    def play_batch(
        self, configuration_id: int, message: ConfigurationMessage | None, encoded_games: bytes
    ) -> bytes:
        """Play until an error or `_MAX_BATCH_SECONDS`, and return an encoded `BatchResult`."""
        result, deadline = BatchResult([]), time.monotonic() + _MAX_BATCH_SECONDS
        if message:
            setup_hash = hash_value(message.configuration.setup)
            self._configurations[configuration_id] = _ConfigurationState(message, setup_hash)
            if message.removed_configuration_ids:
                self._evict_configurations(message.removed_configuration_ids)
        try:
            for game in _decode_games(encoded_games):
                self._play_game(self._configurations[configuration_id], game, result)
                if time.monotonic() > deadline:
                    break
        except (EngineError, SandboxError) as error:
            result.error_message = str(error)
            result.is_engine_error = isinstance(error, EngineError)
        return encode(result)

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def _evict_configurations(self, configuration_ids: list[int]) -> None:
        """Drop these configurations, and every build that no other configuration uses."""
        for configuration_id in configuration_ids:
            self._configurations.pop(configuration_id, None)
        used_keys = {
            (state.message.configuration.setup.game, submission)
            for state in self._configurations.values()
            for submission in state.message.builds
        }
        self._builds = {key: build for key, build in self._builds.items() if key in used_keys}

    def _play_game(
        self, state: _ConfigurationState, game: ScheduledGame, batch_result: BatchResult
    ) -> None:
        """Play `game`, and add it to `batch_result`."""
        configuration, referee = state.message.configuration, self._get_referee(state)
        entrants = [configuration.entrants[group] for group in game.groups]
        lineup = [BuiltPlayer(e.group, self._get_build(state.message, e)) for e in entrants]
        # The duration excludes the time spent waiting for sandbox instances to start.
        start_time = time.monotonic() - referee.pool.waiting_seconds
        output = referee.play_game(Deal(game.key), lineup)
        group_results, curves = aggregate_group_results(output.seats), aggregate_curves(output)
        seconds = time.monotonic() - referee.pool.waiting_seconds - start_time
        provenance = GameProvenance(
            configuration.tournament, configuration.name, state.setup_hash, game, entrants
        )
        batch_result.games.append(
            EncodedGame(
                game.id,
                encode(GameResult(self._host, seconds, output.metrics, group_results)),
                encode(provenance),
                encode(curves),
                output.record,
                aggregate_logs(output.seats),
                played_at=int(time.time()),
                group_seconds=output.group_seconds,
            )
        )
        batch_result.seconds += seconds
        batch_result.memory_mb = max(batch_result.memory_mb, output.memory_mb)

    def _get_referee(self, state: _ConfigurationState) -> Referee:
        assert self._pool
        if state.referee is None:
            setup = state.message.configuration.setup
            game = self._games.get(setup.game) or catalog.load(setup.game)
            state.referee = Referee(self._pool, game, setup)
        return state.referee

    def _get_build(self, message: ConfigurationMessage, entrant: Entrant) -> Build:
        key = message.configuration.setup.game, entrant.submission
        if key not in self._builds:
            build = self._fetch_object(message.builds[entrant.submission])
            if entrant.runtime not in self._checked_dependencies:  # added during the run
                self._check_dependencies(build.spec, entrant.runtime)
                self._checked_dependencies.add(entrant.runtime)
            self._builds[key] = build
        return self._builds[key]

    def _check_dependencies(self, build_spec: BuildSpec, expected_versions: str) -> None:
        actual_versions = get_dependency_versions(self._backend, build_spec)
        self._check_match("dependencies", expected_versions, actual_versions)

    def _check_match(self, name: str, expected: str, actual: str) -> None:
        if actual != expected:
            raise SandboxUnavailableError(
                f"{name} mismatch on node {self._host}: expected {expected or 'none'}, "
                f"got {actual or 'none'}. Install the same versions on every node."
            )
