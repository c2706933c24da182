"""Connects a store to its course file, so that edits to that file apply without another run."""

import logging
import os
from pathlib import Path

from msgspec.structs import replace

from orchestrator.config.course import Course, load_course_policies
from orchestrator.errors import UserError
from orchestrator.formatting import format_single_line
from orchestrator.model.schedule import Schedule
from orchestrator.services.presentation import load_presentation
from orchestrator.services.run_scope import RunScope
from orchestrator.storage.store import Store

_DEFAULT_COURSE_FILE = "../tournaments.yaml"  # for a store of tourney 0.1.0, which names none

_logger = logging.getLogger(__name__)


def attach_course_state(schedule: Schedule, scope: RunScope) -> Schedule:
    """Add the course file's path, the presentation, and the active tournaments' submit times."""
    course, previous = scope.course, scope.previous_schedule
    records = previous.submission_records | {
        name: scope.submission_records[name] for name in scope.active_names
    }
    return replace(
        schedule,
        course_file=os.path.relpath(
            course.path.parent.resolve() / course.path.name, scope.results_directory.resolve()
        ),
        presentation=load_presentation(course, previous.presentation, schedule.list_groups()),
        submission_records=records,
    )


def find_course(store: Store, schedule: Schedule) -> Course | None:
    """Load the course that wrote `schedule`, without its tournaments, if its file still exists."""
    path = os.path.normpath(
        store.directory.resolve() / (schedule.course_file or _DEFAULT_COURSE_FILE)
    )
    has_course = schedule.configurations and Path(path).is_file()
    return load_course_policies(Path(os.path.relpath(path))) if has_course else None


def read_current_schedule(store: Store) -> Schedule:
    """Return the stored schedule, with the presentation that the course file now specifies."""
    schedule = store.read_schedule()
    if course := find_course(store, schedule):
        presentation = load_presentation(course, schedule.presentation, schedule.list_groups())
        return replace(schedule, presentation=presentation)
    return schedule


def read_display_schedule(store: Store) -> Schedule:
    """Like `read_current_schedule`, but keep the stored presentation if the course is invalid."""
    try:
        return read_current_schedule(store)
    except (UserError, OSError) as error:
        schedule = store.read_schedule()  # raises again if the store itself is the cause
        _logger.warning(
            "The title and pseudonyms are those of the last run, because the course cannot be "
            "loaded: %s",
            format_single_line(str(error)),
        )
        return schedule
