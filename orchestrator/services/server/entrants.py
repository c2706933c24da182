"""Builds the submissions that the game service needs, without blocking its event loop."""

import time
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from engines.api import Game
from orchestrator.config.overrides import resolve_settings
from orchestrator.errors import InvalidSubmissionError
from orchestrator.model.hashing import hash_value
from orchestrator.model.schedule import Entrant
from orchestrator.model.server import ActiveSubmission
from orchestrator.services.server.context import (
    ActiveSubmissions,
    FileSignature,
    ServerContext,
    compute_tree_signature,
)
from orchestrator.services.submission_validation import ValidationRequest, validate_submission
from orchestrator.submissions.builder import Build
from sandbox.backends.base import Backend

_THREAD_COUNT = 3
_UNUSED_SECONDS = 60  # then a loaded player is dropped


class LoadedPlayer(Struct, frozen=True):
    entrant: Entrant
    build: Build
    version: int | None


LoadOutcome = LoadedPlayer | str  # a string is the error message of an invalid submission


class PlayerLoader:
    def __init__(self, context: ServerContext, backend: Backend) -> None:
        self._context, self._backend = context, backend
        self._executor = ThreadPoolExecutor(_THREAD_COUNT)
        self._futures: dict[Hashable, Future[LoadOutcome | None]] = {}
        self._use_times: dict[Hashable, float] = {}
        self.active: dict[str, dict[str, LoadOutcome]] = {}  # by game and group

    def poll_player(
        self, game: Game[Any], path: Path, group: str | None = None
    ) -> LoadOutcome | None:
        """Return the player at `path`, or None while it loads. `group` is None for staff's."""
        overrides = self._context.course.overrides
        manifest = resolve_settings(overrides, game.name, group).manifest if group else {}
        signature = compute_tree_signature(path)
        key = game.name, path, signature, hash_value(manifest)
        self._use_times[key] = time.monotonic()
        if key not in self._futures:
            request = ValidationRequest(game, path, manifest_overrides=manifest)
            self._futures[key] = self._executor.submit(self._load_player, request, group, signature)
        return future.result() if (future := self._futures[key]).done() else None

    def _load_player(
        self, request: ValidationRequest, group: str | None, signature: FileSignature
    ) -> LoadOutcome | None:
        outcome: LoadOutcome
        try:
            submission = validate_submission(request, self._backend)
            history = self._context.get_history(request.game.name, group) if group else None
            version = history.find_active_version() if history else None
            number = version.number if version else None
            outcome = LoadedPlayer(submission.entrant, submission.build, number)
        except InvalidSubmissionError as error:
            outcome = str(error)
        # If the path was replaced meanwhile, the files may be a mix of two versions.
        return outcome if compute_tree_signature(request.path) == signature else None

    def refresh_active_players(self) -> bool:
        """Update `active`, and return whether every submission has finished loading."""
        view, is_complete, active = self._context.get_view(), True, {}
        for name, game in self._context.list_games().items():
            players: dict[str, LoadOutcome] = {}
            active[name] = players
            for group, path in view.submission_paths.get(name, {}).items():
                settings = resolve_settings(view.course.overrides, name, group)
                if settings.excluded is not None or group not in view.groups:
                    continue
                outcome = self.poll_player(game, path, group)
                is_complete &= outcome is not None
                if isinstance(outcome, LoadedPlayer):
                    entrant = replace(outcome.entrant, ranked=settings.ranked)
                    outcome = replace(outcome, entrant=entrant)
                # Keeping the previous version meanwhile keeps the line-ups of the other groups.
                if outcome := outcome or self.active.get(name, {}).get(group):
                    players[group] = outcome
        self.active = active
        for key, use_time in list(self._use_times.items()):
            if time.monotonic() - use_time > _UNUSED_SECONDS:
                del self._use_times[key], self._futures[key]
        return is_complete

    def describe_active_players(self) -> ActiveSubmissions:
        return {
            game: {
                group: ActiveSubmission("", None, error_message=each)
                if isinstance(each, str)
                else ActiveSubmission(each.entrant.submission, each.version, each.entrant.roles)
                for group, each in players.items()
            }
            for game, players in self.active.items()
        }

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
