"""Decides which groups appear under a pseudonym, and keeps the key that derives pseudonyms."""

import os
import secrets
import tempfile
from collections.abc import Iterable
from contextlib import suppress

from orchestrator.config.course import Course
from orchestrator.lms.roster import load_roster
from orchestrator.model.presentation import Presentation
from orchestrator.submissions.discovery import get_group_name
from orchestrator.submissions.history import HISTORY_DIRECTORY_NAME, list_personal_groups

_KEY_FILE = ".pseudonym-key"
_NO_PRESENTATION = Presentation()


def load_presentation(
    course: Course, previous: Presentation = _NO_PRESENTATION, groups: Iterable[str] = ()
) -> Presentation:
    """Return the course's presentation, which keeps the key of `previous`.

    If the course does not set `pseudonyms`, only groups that are named after a student are hidden.
    `groups` adds candidates to those of the roster and the submissions directory.
    """
    hidden_groups: set[str] = set()
    if course.pseudonyms is None:
        hidden_groups = list_personal_groups(course.submissions) | previous.hidden_groups
        if course.roster:
            roster = load_roster(course.roster)
            names = {*groups, *roster.groups, *map(get_group_name, course.submissions.glob("*/*"))}
            hidden_groups.update(filter(roster.is_personal_name, names))
    needs_key = course.pseudonyms or hidden_groups
    return Presentation(
        title=course.title,
        pseudonym_key=previous.pseudonym_key or (_load_key(course) if needs_key else ""),
        hides_all_groups=bool(course.pseudonyms),
        hidden_groups=frozenset(hidden_groups),
    )


def _load_key(course: Course) -> str:
    """Return the key that all commands of the course share. The first caller creates it."""
    path = course.submissions / HISTORY_DIRECTORY_NAME / _KEY_FILE
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
            print(secrets.token_hex(), file=file, flush=True)
            os.fsync(file.fileno())
            os.link(file.name, path)
    return path.read_text().strip()
