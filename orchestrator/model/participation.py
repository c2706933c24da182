"""Records of which code plays in a tournament, and why a group does not play."""

from enum import StrEnum

from msgspec import Struct

from orchestrator.formatting import escape_control_characters


class AbsenceReason(StrEnum):
    """Why a group does not play. The values are displayed, and stored in the `Schedule`."""

    EXCLUDED = "Excluded by staff"
    INVALID = "Invalid submission"
    START_FAILED = "Failed at start"
    ROLE_MISSING = "The submission has no player for this role"
    NO_OPPONENT = "No opponent is available"


class Absence(Struct, frozen=True):
    """A group that plays no game of a tournament, or none in one role."""

    group: str
    summary: AbsenceReason  # contains no private text, so the whole class may see it
    detail: str = ""  # an error message or staff's reason: for staff and the group only
    role: str | None = None  # None applies to every role
    is_ranked: bool = True  # False if `overrides` takes the group out of the ranks

    def format_reason(self, max_length: int) -> str:
        """Join `summary` and `detail` on one line of at most `max_length` characters."""
        detail = " ".join(escape_control_characters(self.detail).split())
        reason = f"{self.summary}: {detail}" if detail else self.summary
        return reason if len(reason) <= max_length else f"{reason[: max_length - 3]}..."


class Participation(Struct, frozen=True):
    """The outcome of submission validation for one tournament. It is stored in the `Schedule`."""

    game: str
    absences: list[Absence] = []
    entry_points: dict[str, dict[str, str]] = {}  # the class, file or command, by group and role
