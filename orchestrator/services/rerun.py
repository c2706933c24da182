"""Play a stored or scheduled game again, and compare the results. The store is not modified."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from engines import catalog
from engines.api import Deal, Game
from orchestrator.config.param_parser import parse_limit_pairs
from orchestrator.errors import UserError
from orchestrator.gameplay.referee import BuiltPlayer, Referee
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.hashing import hash_value
from orchestrator.model.results import (
    GameResult,
    GroupResult,
    SeatLog,
    aggregate_group_results,
    aggregate_logs,
)
from orchestrator.model.schedule import Entrant
from orchestrator.model.stored_game import GameProvenance
from orchestrator.services.course_lookup import find_course
from orchestrator.services.isolation import are_examples
from orchestrator.services.sandbox_selection import list_hidden_paths, select_sandbox
from orchestrator.storage.store import Store
from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.builder import Build, build_submission, get_dependency_versions
from orchestrator.submissions.harness import is_legacy_id
from orchestrator.submissions.loader import hash_files, unpack_tar
from orchestrator.submissions.submission import load_submission
from sandbox.backends.base import Backend
from sandbox.backends.names import BackendName
from sandbox.instances.pool import InstancePool
from sandbox.seat_status import SeatStatus


class RerunOptions(Struct, frozen=True):
    """Overrides of the stored setup."""

    limits: Sequence[str] = ()  # KEY=VALUE pairs
    replacements: Sequence[str] = ()  # GROUP=PATH pairs
    sandbox: str | None = None


class ResultPair(Struct, frozen=True):
    """The stored and the new result of one group in one role."""

    stored: GroupResult | None
    new: GroupResult

    @property
    def is_identical(self) -> bool:
        """Whether a stored result exists, and has the new result's status and score."""
        stored, new = self.stored, self.new
        return stored is not None and (stored.status, stored.score) == (new.status, new.score)


class RerunResult(Struct, frozen=True):
    """The result of `rerun_game`."""

    provenance: GameProvenance
    has_stored_result: bool
    result_pairs: list[ResultPair]
    fault_logs: list[SeatLog]


def rerun_game(
    results_directory: Path,
    game_id: str,
    options: RerunOptions,
    report_status: Callable[[str], None],
) -> RerunResult:
    """Play `game_id` again on its deal.

    `report_status` receives the selected sandbox and each difference from the original setup.
    """
    with Store.open_for_reading(results_directory) as store:
        provenance, stored_result = _find_game(store, game_id)
        setup = store.read_setup(provenance.setup_hash)
        game = store.load_game(setup.game)
        entrants, scheduled_game = provenance.entrants, provenance.scheduled_game
        replacements = _load_replacements(game, options.replacements, scheduled_game.groups)
        sources = [
            replacements.get(entrant.group) or _read_source(store, entrant) for entrant in entrants
        ]
        course = None
        with suppress(UserError):  # a stored game does not depend on the course file
            course = find_course(store, store.read_schedule())
    if setup.sandbox == BackendName.NONE and not options.sandbox:
        raise UserError("this game was played with --sandbox none; pass --sandbox to select one")
    selection = select_sandbox(
        options.sandbox or setup.sandbox,
        setup.image,
        list_hidden_paths([game], course, results_directory),
        lambda: are_examples(map(hash_files, sources)),
    )
    backend = selection.backend
    backend.adopt_identity([setup.runtime])
    report_status(f"Sandbox: {selection.description}")
    if backend.identity != setup.runtime:
        report_status(f"The runtime has changed: was {setup.runtime}, is {backend.identity}.")
    if catalog.compute_rules_hash(game) != setup.rules:
        report_status("The game's rules have changed since it was played.")
    limits = parse_limit_pairs(options.limits, setup.limits)
    with InstancePool(backend) as pool:
        lineup = [
            BuiltPlayer(entrant.group, build_submission(pool, game, files))
            for entrant, files in zip(entrants, sources, strict=True)
        ]
        for entrant, player in zip(entrants, lineup, strict=True):
            if entrant.group not in replacements:
                for message in _describe_build_changes(backend, entrant, player.build):
                    report_status(message)
        referee = Referee(pool, game, replace(setup, limits=limits, sandbox=backend.name))
        referee.check_lineup(lineup)
        output = referee.play_game(Deal(scheduled_game.key), lineup)
    return RerunResult(
        provenance,
        stored_result is not None,
        _pair_results(stored_result, aggregate_group_results(output.seats)),
        [log for log in aggregate_logs(output.seats) if log.kind != SeatStatus.OK],
    )


def _find_game(store: Store, game_id: str) -> tuple[GameProvenance, GameResult | None]:
    """Find a stored game, or else a scheduled game without a result, such as one that failed."""
    try:
        stored_game = store.read_game(game_id)
    except UserError:
        if provenance := _find_scheduled_game(store, game_id):
            return provenance, None
        raise
    return stored_game.provenance, stored_game.result


def _find_scheduled_game(store: Store, game_id: str) -> GameProvenance | None:
    schedule = store.read_schedule()
    for configuration in schedule.configurations:
        tournament = configuration.tournament
        for scheduled_game in GameSequence(schedule.get_seed(tournament), configuration):
            if scheduled_game.id == game_id:
                entrants = [configuration.entrants[group] for group in scheduled_game.groups]
                setup_hash = hash_value(configuration.setup)
                return GameProvenance(
                    tournament, configuration.name, setup_hash, scheduled_game, entrants
                )
    return None


def _load_replacements(
    game: Game[Any], pairs: Sequence[str], groups: Sequence[str]
) -> dict[str, Files]:
    """Load the submission of each GROUP=PATH pair. A group's name may itself contain `=`."""
    files_by_group = {}
    for pair in pairs:
        group = next((group for group in groups if pair.startswith(f"{group}=")), None)
        if group is None:
            raise UserError(
                f"--player {pair}: expected GROUP=PATH, where GROUP is one of {', '.join(groups)}"
            )
        path = Path(pair.removeprefix(f"{group}=")).expanduser()
        files_by_group[group] = load_submission(game, path, group=group)
    return files_by_group


def _read_source(store: Store, entrant: Entrant) -> Files:
    if archive := store.read_submission(entrant.submission):
        return unpack_tar(archive)
    raise UserError(
        f"{store.directory} does not contain the submission of {entrant.group}; "
        "pass --player GROUP=PATH"
    )


def _describe_build_changes(backend: Backend, entrant: Entrant, build: Build) -> Iterator[str]:
    """Yield a message for each way in which `build` differs from the one that played the game."""
    is_same_harness = (
        build.matches_legacy if is_legacy_id(entrant.harness) else entrant.harness == build.harness
    )
    if not is_same_harness:
        yield f"The entry point or SDK of {entrant.group} may have changed since this game."
    if (versions := get_dependency_versions(backend, build.spec)) != entrant.runtime:
        yield f"{entrant.group} played with [{entrant.runtime}], and now uses [{versions}]."


def _pair_results(
    stored_result: GameResult | None, new_results: list[GroupResult]
) -> list[ResultPair]:
    stored_results = {
        (result.group, result.role): result
        for result in (stored_result.group_results if stored_result else [])
    }
    return [ResultPair(stored_results.get((new.group, new.role)), new) for new in new_results]
