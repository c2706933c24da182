"""The interface that the module of each library implements."""

from typing import Any, Protocol

from msgspec import Struct


class UnsupportedGameError(Exception):
    """The library has no game of that name, or the bridge cannot run it."""


class GameDescription(Struct, frozen=True):
    library_id: str
    title: str
    param_specs: dict[str, tuple[type, Any]]  # the type and the default; None if it has none
    brief: dict[str, Any] = {}


class Episode(Protocol):
    """One game in progress. Its constructor takes `(library_id, library_params, deal)`."""

    seat_count: int
    has_perfect_information: bool
    worst_score: float
    winning_score: float | None  # in a constant-sum game of two seats, if the other forfeits
    max_step_count: int

    def list_active_seats(self) -> list[int]:
        """List the seats that act in this step. The list is empty once the game is over."""

    def list_legal_actions(self, seat: int) -> list[int]: ...

    def create_request(self, seat: int, legal_actions: list[int]) -> Any:
        """Create the request of `seat`, from only what the library lets that seat observe."""

    def apply_actions(self, actions: dict[int, int]) -> None:
        """Apply the action of each active seat, and then any chance events."""

    def get_scores(self) -> list[float]: ...
