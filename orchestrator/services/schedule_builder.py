"""Schedules validated submissions, and merges the result into the stored schedule."""

import os
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from orchestrator.config.course import Course
from orchestrator.model.participation import Absence, AbsenceReason, Participation
from orchestrator.model.schedule import Configuration, Schedule
from orchestrator.scheduling.configurations import build_configurations, check_total_size
from orchestrator.services.course_lookup import attach_course_state
from orchestrator.services.legacy_ids import LegacyIds, apply_legacy_ids
from orchestrator.services.run_scope import RunScope
from orchestrator.services.validation import Roster, ValidationResult
from sandbox.backends.base import Backend


class PartialSchedule(Struct, frozen=True):
    """The part of a `Schedule` that follows from one `ValidationResult`."""

    configurations: list[Configuration]
    participation: dict[str, Participation]  # by tournament
    excluded_submissions: dict[str, str]  # the reason, by "GAME/GROUP"; includes invalid ones
    ignored: dict[str, str]


def schedule_tournaments(
    course: Course,
    validation: ValidationResult,
    backend: Backend,
    legacy_ids: LegacyIds | None = None,
) -> PartialSchedule:
    """Build the configurations of every tournament in `validation`."""
    all_configurations, participation, exclusions = [], {}, {}
    for roster in validation.rosters:
        game_name = roster.tournament.game.name
        configurations = _schedule_roster(course, roster, backend)
        all_configurations += configurations
        participation[roster.tournament.name] = Participation(
            game_name,
            absences=[*roster.absences, *_iter_role_absences(roster, configurations)],
            entry_points={group: each.entry_points for group, each in roster.valid_groups.items()},
        )
        for absence in roster.absences:
            prefix = f"{absence.summary}: " if absence.summary == AbsenceReason.EXCLUDED else ""
            exclusions[f"{game_name}/{absence.group}"] = prefix + absence.detail
    check_total_size(all_configurations)
    builds = [submission.build for submission in validation.valid_submissions.values()]
    all_configurations = apply_legacy_ids(all_configurations, builds, legacy_ids or {})
    return PartialSchedule(all_configurations, participation, exclusions, validation.ignored)


def _schedule_roster(course: Course, roster: Roster, backend: Backend) -> list[Configuration]:
    valid_groups = roster.valid_groups
    entrants = {
        group: replace(submission.entrant, ranked=group not in roster.unranked_groups)
        for group, submission in valid_groups.items()
    }
    fixed_entrants = {path: player.entrant for path, player in roster.fixed_players.items()}
    # A group with a failed role counts too: it may leave the others without an opponent.
    invalid_groups = [
        group
        for group in roster.all_groups
        if group not in valid_groups or valid_groups[group].role_errors
    ]
    return build_configurations(
        course,
        roster.tournament,
        entrants,
        fixed_entrants,
        invalid_groups,
        backend.name,
        backend.identity,
    )


def _iter_role_absences(roster: Roster, configurations: list[Configuration]) -> Iterator[Absence]:
    """Yield the roles in which a group with a valid submission has no scheduled game."""
    tournament = roster.tournament
    roles = [role.name for role in tournament.game.roles]
    if tournament.game.has_multiple_roles:
        lineups = {lineup for c in configurations for lineup in c.lineups}
        scheduled_pairs = {pair for lineup in lineups for pair in zip(roles, lineup, strict=True)}
    else:
        scheduled_pairs = {(roles[0], group) for c in configurations for group in c.entrants}
    fixed_roles = tournament.fixed if tournament.game.has_multiple_roles else {}
    for group, submission in roster.valid_groups.items():
        for role in (role for role in roles if role not in fixed_roles):
            if role in submission.role_errors:
                yield Absence(group, AbsenceReason.START_FAILED, submission.role_errors[role], role)
            elif role not in submission.entrant.roles:
                yield Absence(group, AbsenceReason.ROLE_MISSING, role=role)
            elif (role, group) not in scheduled_pairs:
                yield Absence(group, AbsenceReason.NO_OPPONENT, role=role)


def merge_schedule(scope: RunScope, update: PartialSchedule) -> Schedule:
    """Return the stored schedule with the active tournaments replaced by `update`.

    Frozen tournaments, and those that `--only` omits, keep their configurations and seed.
    """
    previous = scope.previous_schedule
    names_in_file = [tournament.name for tournament in scope.course.tournaments]
    names = [name for name in scope.frozen_names if name not in names_in_file] + names_in_file
    kept_names = set(names) - set(scope.active_names)
    configurations = [c for c in previous.configurations if c.tournament in kept_names]
    configurations += update.configurations
    participation = {
        name: entry for name, entry in previous.get_participation().items() if name in kept_names
    }
    seeds = {name: previous.get_seed(name) for name in participation}
    seeds |= {name: scope.seeds.get_seed(name) for name in scope.active_names}
    participation |= update.participation
    schedule = Schedule(
        seed=scope.seeds.default,
        configurations=sorted(configurations, key=lambda c: names.index(c.tournament)),
        game_directories=_merge_game_directories(scope),
        excluded_submissions=_merge_excluded_submissions(scope, update),
        seeds=seeds,
        participation={name: participation[name] for name in names if name in participation},
        ignored=update.ignored,
    )
    return attach_course_state(schedule, scope)


def _merge_excluded_submissions(scope: RunScope, update: PartialSchedule) -> dict[str, str]:
    """Keep the entries for games of omitted tournaments, unless the group now plays."""
    included_names = {*scope.active_names, *scope.frozen_names}
    omitted_games = {t.game.name for t in scope.course.tournaments if t.name not in included_names}
    playing_groups = {
        f"{c.setup.game}/{group}" for c in update.configurations for group in c.entrants
    }
    kept_entries = {
        name: reason
        for name, reason in scope.previous_schedule.excluded_submissions.items()
        if name.partition("/")[0] in omitted_games and name not in playing_groups
    }
    return kept_entries | update.excluded_submissions


def _merge_game_directories(scope: RunScope) -> dict[str, str]:
    """Keep the directory of a game that the course no longer has, for its superseded results."""
    directories = dict(scope.previous_schedule.game_directories)
    for tournament in scope.course.tournaments:
        if tournament.game_directory:
            path = os.path.relpath(tournament.game_directory, scope.results_directory.resolve())
            directories[tournament.game.name] = f"./{path}"
        elif library := tournament.game.library:
            directories[tournament.game.name] = f"{library.name}:{tournament.game.name}"
        else:
            directories.pop(tournament.game.name, None)
    return directories
