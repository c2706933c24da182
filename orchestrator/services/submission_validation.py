"""Validates one submission: loads it, builds it, and starts it in each of its roles."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from engines.api import Deal, Game
from orchestrator.errors import EngineError, InvalidSubmissionError
from orchestrator.gameplay.referee import BuiltPlayer, Referee
from orchestrator.model.hashing import hash_value
from orchestrator.model.manifest import SubmissionManifest
from orchestrator.model.schedule import Entrant, GameSetup
from orchestrator.submissions.builder import Build, build_submission, get_dependency_versions
from orchestrator.submissions.discovery import get_group_name
from orchestrator.submissions.host_check import check_host
from orchestrator.submissions.loader import pack_tar
from orchestrator.submissions.submission import load_submission
from sandbox.backends.base import Backend
from sandbox.instances.pool import InstancePool

# A group may see the log of its startup check, so the check must not use a scheduled deal.
_STARTUP_CHECK_DEAL = Deal(b"trial")


class ValidationRequest(Struct):
    game: Game[Any]
    path: Path
    setups: list[GameSetup] = []  # a role is valid if it starts under one of these
    required_roles: set[str] = set()  # a startup failure in one of these invalidates it
    manifest_overrides: dict[str, Any] = {}  # these replace keys of its submission.yaml


class ValidSubmission(Struct, frozen=True):
    entrant: Entrant
    build: Build
    source: bytes  # a tar archive
    startup_check_hash: str  # identifies the inputs of the startup check, to cache its success
    entry_points: dict[str, str]  # by role
    role_errors: dict[str, str]  # the error message of each role that does not start


def validate_submission(
    request: ValidationRequest, backend: Backend, passed_startup_checks: Collection[str] = ()
) -> ValidSubmission:
    """Build and start a submission, or raise `InvalidSubmissionError`. This is thread-safe.

    The startup check is skipped if its hash is in `passed_startup_checks`.
    """
    game, group = request.game, get_group_name(request.path)
    files = load_submission(game, request.path, SubmissionManifest(**request.manifest_overrides))
    setups = {hash_value(setup): setup for setup in request.setups}
    with InstancePool(backend) as pool:
        build = build_submission(pool, game, files)
        check_host(pool, [build.spec])
        versions = get_dependency_versions(backend, build.spec)
        check_hash = hash_value([build.key, build.harness, versions, list(setups)])
        role_errors = {}
        if check_hash not in passed_startup_checks:
            role_errors = check_role_startup(pool, game, setups.values(), BuiltPlayer(group, build))
    roles = tuple(role for role in build.spec.launch if role not in role_errors)
    for role, error_message in role_errors.items():
        if not roles or role in request.required_roles:
            raise InvalidSubmissionError(error_message)
    if role_errors:  # this hash never matches a lookup, so the next run repeats the failed check
        check_hash = hash_value([check_hash, list(role_errors)])
    entrant = Entrant(group, build.submission, roles, versions, harness=build.harness)
    entry_points = {role: build.spec.entries[role] for role in roles}
    return ValidSubmission(entrant, build, pack_tar(files), check_hash, entry_points, role_errors)


def check_role_startup(
    pool: InstancePool, game: Game[Any], setups: Iterable[GameSetup], player: BuiltPlayer
) -> dict[str, str]:
    """Return the first error message of each role that starts under none of `setups`."""
    role_errors: dict[str, str] = {}
    pending_roles = list(player.build.spec.launch)
    for setup in setups:
        try:
            referee = Referee(pool, game, setup)
            for role in [role for role in pending_roles if role in referee.roles]:
                try:
                    referee.check_startup(_STARTUP_CHECK_DEAL, player, role)
                except InvalidSubmissionError as error:
                    role_errors.setdefault(role, str(error))
                else:
                    role_errors.pop(role, None)
                    pending_roles.remove(role)
        except EngineError:  # not the group's fault; the scheduled games will report it
            return {}
    return role_errors
