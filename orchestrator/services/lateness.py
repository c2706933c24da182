"""Records when each group submitted, and describes late submissions."""

from datetime import datetime, tzinfo

from orchestrator.config.course import Course
from orchestrator.model.submission_record import SubmissionRecord
from orchestrator.submissions.history import (
    STAFF_SOURCE,
    SubmissionHistory,
    is_valid_group_name,
    list_groups_with_history,
)


def record_submission(course: Course, game: str, group: str) -> SubmissionRecord | None:
    """Describe the group's active submission, unless only staff have placed any."""
    if not is_valid_group_name(group):
        return None
    history = SubmissionHistory(course.submissions, game, group)
    version = history.find_active_version() or history.find_last_activated_version()
    if version is None or version.source == STAFF_SOURCE:
        return None
    deadline = course.get_deadline(game, group)
    return SubmissionRecord(
        version.number, version.submitted_at, version.is_late, deadline, course.deadline
    )


def record_submissions(course: Course, game: str) -> dict[str, SubmissionRecord]:
    groups = list_groups_with_history(course.submissions, game)
    return {group: record for group in groups if (record := record_submission(course, game, group))}


def describe_lateness(record: SubmissionRecord, timezone: tzinfo | None) -> str:
    """Return "" for a submission on time. A known time and deadline override the LMS's mark."""

    def format_time(time: datetime) -> str:
        return time.astimezone(timezone).strftime("%Y-%m-%d %H:%M:%S %Z")

    if record.submitted_at and record.deadline:
        if record.submitted_at <= record.deadline:
            return ""
        return f"submitted {format_time(record.submitted_at)}, due {format_time(record.deadline)}"
    return "marked by the LMS" if record.is_marked_late else ""
