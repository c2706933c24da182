"""The course and the state files, as every process of the server sees them."""

import contextlib
import shutil
import threading
import time
from pathlib import Path
from typing import Any

from msgspec import Struct

from engines import catalog
from engines.api import Game
from orchestrator.config.course import Course, Tournament, load_course
from orchestrator.errors import UserError
from orchestrator.lms.roster import load_roster
from orchestrator.model.presentation import Presentation
from orchestrator.model.server import ActiveSubmission
from orchestrator.services.presentation import load_presentation
from orchestrator.services.server.errors import NotFoundError
from orchestrator.storage.server.games import ServerGames
from orchestrator.storage.server.state import ServerState
from orchestrator.submissions.discovery import find_submissions
from orchestrator.submissions.history import SubmissionHistory, is_valid_group_name

ACTIVE_SNAPSHOT, BOARD_SNAPSHOT, STATUS_SNAPSHOT = "active", "boards", "status"
HOUSE = "house"
_RESCAN_INTERVAL_SECONDS = 1.0

ActiveSubmissions = dict[str, dict[str, ActiveSubmission]]  # by game and group
FileSignature = tuple[tuple[str, int, int, int], ...]


class CourseView(Struct, frozen=True):
    """The course file, the roster and the submissions directory at one time."""

    course: Course
    groups: list[str]  # on the roster, or with a submission
    submission_paths: dict[str, dict[str, Path]]  # by game and group
    presentation: Presentation
    roster_groups: list[str]
    roster_signature: FileSignature

    def get_public_name(self, group: str, viewer: str | None = None) -> str:
        """Return the name under which `viewer`, or else the class, sees `group`."""
        return group if group in (viewer, HOUSE) else self.presentation.get_public_name(group)


def compute_signature(*paths: Path) -> FileSignature:
    """Return a value that changes when any of `paths` is replaced or modified."""
    signature = []
    for path in paths:
        with contextlib.suppress(OSError):
            status = path.stat()
            signature.append((str(path), status.st_ino, status.st_ctime_ns, status.st_size))
    return tuple(signature)


def compute_tree_signature(path: Path) -> FileSignature:
    try:
        return compute_signature(path, *sorted(path.rglob("*")))
    except OSError:  # it is being replaced
        return ()


def is_public(tournament: Tournament) -> bool:
    """Return whether groups may see the tournament's params, and so its instance files."""
    return tournament.public or not tournament.instance_files


class ServerContext:
    """Thread-safe. Edits to the course take effect without a restart."""

    def __init__(self, course_path: Path) -> None:
        self._course_path = course_path.absolute()
        self._signature = compute_signature(self._course_path)
        self._view = _scan_course(load_course(self._course_path), None)
        self._scan_time, self._lock = time.monotonic(), threading.Lock()
        self.course_error: str | None = None  # if set, the last valid course is in effect
        self.directory = self._view.course.server_directory
        self.uploads_directory = self.directory / "uploads"
        self.directory.mkdir(mode=0o700, exist_ok=True)
        self.uploads_directory.mkdir(exist_ok=True)
        if not (gitignore_path := self.directory / ".gitignore").exists():
            gitignore_path.write_text("*\n")
        self.state, self.games = ServerState(self.directory), ServerGames(self.directory)

    def get_view(self, max_age_seconds: float = _RESCAN_INTERVAL_SECONDS) -> CourseView:
        with self._lock:
            signature = compute_signature(self._course_path)
            is_edited = signature != self._signature
            is_expired = time.monotonic() - self._scan_time >= max_age_seconds
            if is_expired or (is_edited and self.course_error is None):
                try:
                    course = load_course(self._course_path) if is_edited else self._view.course
                    self._view = _scan_course(course, self._view)
                    self._signature, self.course_error = signature, None
                except (OSError, UserError) as error:
                    self.course_error = str(error)
                self._scan_time = time.monotonic()
            return self._view

    @property
    def course(self) -> Course:
        return self.get_view().course

    def list_games(self) -> dict[str, Game[Any]]:
        return {tournament.game.name: tournament.game for tournament in self.course.tournaments}

    def get_game(self, name: str) -> Game[Any]:
        """Return the course's game `name`, which may be a path or have a library's prefix."""
        games = self.list_games()
        if (game_name := catalog.find_reference_name(name, games)) is None:
            raise NotFoundError(f"game in this course; choose from {', '.join(games)}")
        return games[game_name]

    def get_history(self, game: str, group: str) -> SubmissionHistory:
        return SubmissionHistory(self.course.submissions, game, group)

    def is_late(self, game: str, group: str, timestamp: float) -> bool:
        deadline = self.course.get_deadline(game, group)
        return deadline is not None and timestamp > deadline.timestamp()

    def get_free_bytes(self) -> int:
        """Return the lesser free space of the state and the submissions directories."""
        directories = [self.directory, self.course.submissions]
        return min(shutil.disk_usage(path).free for path in directories if path.exists())

    def read_active_submissions(self) -> ActiveSubmissions:
        return self.games.find_snapshot(ACTIVE_SNAPSHOT, ActiveSubmissions) or {}


def _scan_course(course: Course, previous: CourseView | None) -> CourseView:
    directories = {t.game.name: course.submissions / t.game.name for t in course.tournaments}
    paths = {
        game: find_submissions(directory) if directory.is_dir() else {}
        for game, directory in directories.items()
    }
    roster_signature = compute_signature(course.roster) if course.roster else ()
    if previous and (
        previous.course is not course or previous.roster_signature != roster_signature
    ):
        previous = None
    if previous:
        roster_groups = previous.roster_groups
    else:
        roster_groups = list(load_roster(course.roster).groups) if course.roster else []
    groups = sorted(filter(is_valid_group_name, set(roster_groups).union(*paths.values())))
    is_unchanged = previous and previous.groups == groups
    presentation = previous.presentation if previous and is_unchanged else load_presentation(course)
    return CourseView(course, groups, paths, presentation, roster_groups, roster_signature)
