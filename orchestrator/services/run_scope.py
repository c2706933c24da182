"""Resolves a run's options against the course and the store, before any submission is read."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from orchestrator.config.course import Course, Tournament
from orchestrator.errors import UserError
from orchestrator.formatting import suggest_name
from orchestrator.model.schedule import Schedule
from orchestrator.model.submission_record import SubmissionRecord
from orchestrator.services.freezing import list_published_tournaments
from orchestrator.services.lateness import record_submissions
from orchestrator.services.legacy_ids import LegacyIds, load_legacy_ids
from orchestrator.services.seeds import Seeds, pin_seeds, read_seeds, renew_seeds
from orchestrator.storage.store import Store
from sandbox.backends.names import BackendName


class RunOptions(Struct, frozen=True):
    """The options that `run_course` and `preview_run` share, under their command-line names."""

    out: Path | None = None
    only: Sequence[str] = ()
    workers: int | None = None
    address: str | None = None
    sandbox: str | None = None
    new_seed: bool = False
    keep_deals: bool = False
    budget: float | None = None  # in seconds


class RunScope(Struct, frozen=True):
    """What a run covers. It holds no store connection, so any thread may use it."""

    course: Course
    results_directory: Path
    requested_tournaments: list[Tournament]  # those that `--only` selects
    frozen_names: list[str]  # published tournaments that stay unchanged, requested or not
    reopened_names: list[str]  # published tournaments that this run reopens
    seeds: Seeds
    sandbox_name: str
    previous_schedule: Schedule  # empty before the first run
    passed_startup_checks: set[str]
    legacy_ids: LegacyIds
    # By tournament and group. They precede validation, so that `grades` detects any later upload.
    submission_records: dict[str, dict[str, SubmissionRecord]]

    @property
    def active_tournaments(self) -> list[Tournament]:
        """The tournaments to play: those that are requested and not frozen."""
        return [t for t in self.requested_tournaments if t.name not in self.frozen_names]

    @property
    def active_names(self) -> list[str]:
        return [tournament.name for tournament in self.active_tournaments]


def check_run_options(course: Course, options: RunOptions) -> None:
    """Raise `UserError` for options that are invalid whatever the store holds."""
    names = [tournament.name for tournament in course.tournaments]
    for name in options.only:
        if name not in names:
            suggestion = suggest_name(name, names)
            raise UserError(f"--only {name}: no such tournament in {course.path}; {suggestion}")
    if options.new_seed and options.keep_deals:
        raise UserError("pass either --new-seed or --keep-deals, not both")


def get_results_directory(course: Course, options: RunOptions) -> Path:
    return options.out or course.path.parent / "results"


def resolve_run_scope(course: Course, options: RunOptions, store: Store | None) -> RunScope:
    """Read the state that planning needs from `store`, which is None before the first run."""
    requested = [t for t in course.tournaments if not options.only or t.name in options.only]
    requested_names = [tournament.name for tournament in requested]
    seeds = read_seeds(course, store)
    previous_schedule = (store and store.find_schedule()) or Schedule(seeds.default, [])
    published_names = list_published_tournaments(store) if store else []
    reopened_names = []
    if options.new_seed or options.keep_deals:
        reopened_names = [name for name in requested_names if name in published_names]
    published_seeds = {name: previous_schedule.get_seed(name) for name in reopened_names}
    if options.new_seed:
        seeds = renew_seeds(course, seeds, requested_names, published_seeds)
    else:
        seeds = pin_seeds(seeds, published_seeds)
    sandbox_name = options.sandbox or course.sandbox
    if sandbox_name == BackendName.AUTO and store and not course.image:
        sandbox_name = store.read_sandbox_name() or sandbox_name
    game_names = {tournament.game.name for tournament in requested}
    records_by_game = {name: record_submissions(course, name) for name in game_names}
    return RunScope(
        course=course,
        results_directory=get_results_directory(course, options),
        requested_tournaments=requested,
        frozen_names=[name for name in published_names if name not in reopened_names],
        reopened_names=reopened_names,
        seeds=seeds,
        sandbox_name=sandbox_name,
        previous_schedule=previous_schedule,
        passed_startup_checks=store.read_startup_checks() if store else set(),
        legacy_ids=load_legacy_ids(store),
        submission_records={t.name: records_by_game[t.game.name] for t in requested},
    )
