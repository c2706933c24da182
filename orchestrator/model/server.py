"""The records that the processes of `tourney serve` store and exchange."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from msgspec import Struct

from orchestrator.model.results import SeatLog
from orchestrator.model.standing import Standing


class Audience(StrEnum):
    GROUP = "group"
    STAFF = "staff"
    BOARD = "board"


class Link(Struct, frozen=True):
    token: str
    audience: Audience
    group: str  # empty unless `audience` is `GROUP`

    @property
    def path(self) -> str:
        """The URL path, relative to the server's root."""
        return f"{self.audience}/{self.token}"


class UploadStatus(StrEnum):
    QUEUED = "queued"
    CHECKING = "checking"
    STORING = "storing"  # it has passed, and is being added to the version history
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"  # the server could not run the check


PENDING_STATUSES = (UploadStatus.QUEUED, UploadStatus.CHECKING, UploadStatus.STORING)


class Upload(Struct, frozen=True):
    id: int
    game: str
    group: str
    filename: str
    directory_name: str
    byte_count: int
    began_at: float
    status: UploadStatus
    message: str
    attempt_count: int
    retry_at: float
    version: int | None
    was_activated: bool


@dataclass(frozen=True)  # not a Struct: FastAPI derives the OpenAPI schema from it
class UploadReport:
    id: int
    status: UploadStatus
    queue_position: int | None  # from 1, among all pending uploads
    version: int | None
    was_activated: bool
    message: str
    log: str  # of the group's own seats in the test game
    has_replay: bool


class PracticeRequest(Struct, frozen=True):
    id: int
    game: str
    group: str
    version: int | None  # None selects the active version
    role: str
    opponent: str
    error_message: str | None


class GameDetails(Struct, frozen=True):
    """What the replay and the logs of one game need."""

    game_version: int
    params: dict[str, Any]
    record: bytes
    seat_groups: list[str]
    logs: list[SeatLog]  # of all groups


class PlayedGame(Struct, frozen=True):
    """One group's part, in one role, of a board game or a requested game."""

    id: str
    game: str
    tournament: str  # empty for a requested game
    configuration: str
    played_at: float
    groups: list[str]
    role: str
    version: int | None  # None for a submission that staff placed by hand
    score: float
    fault: str


class ActiveSubmission(Struct, frozen=True):
    """A group's active version, as the board has loaded it."""

    submission: str  # the content hash; empty if it is invalid
    version: int | None
    roles: tuple[str, ...] = ()
    error_message: str = ""


class BoardTable(Struct, frozen=True):
    role: str
    is_lower_better: bool
    is_standardized: bool  # whether the means are standard scores over several configurations
    rows: list[Standing]


class Board(Struct, frozen=True):
    """The practice standings of one tournament."""

    tournament: str
    game: str
    tables: list[BoardTable] = []
    submissions: dict[str, str] = {}  # the content hash that each group's rows rest on
    slow_groups: list[str] = []  # left out until their games have caught up
    ranked_game_count: int = 0
    scheduled_game_count: int = 0
    error_message: str = ""  # for staff: why the tournament cannot be scheduled


class WorkerReport(Struct, frozen=True):
    host: str
    description: str


class GameServiceStatus(Struct, frozen=True):
    updated_at: float = 0
    workers: list[WorkerReport] = []
    pending_game_count: int = 0
    recent_errors: list[str] = []
