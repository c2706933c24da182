"""The record of when a scheduled submission was handed in."""

from datetime import datetime

from msgspec import Struct


class SubmissionRecord(Struct, frozen=True):
    version_number: int  # in the group's version history
    submitted_at: datetime | None
    is_marked_late: bool  # by the LMS or the server
    deadline: datetime | None  # the group's deadline when the record was made
    course_deadline: datetime | None  # `deadline` without the group's extension
