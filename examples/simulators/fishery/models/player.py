"""The class that players extend, and the records that they exchange with the engine."""

import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass

MAX_CATCH = 10


@dataclass(frozen=True)
class Catch:
    boat_id: uuid.UUID
    tons: int


@dataclass
class Lake:
    stock: int
    history: list[Catch]
    growth_rate: float  # players must estimate it


class Player(ABC):
    def __init__(self, boat_id: uuid.UUID, season_count: int) -> None:
        self.id = boat_id
        self.season_count = season_count

    @abstractmethod
    def choose_catch(self, lake: Lake) -> Catch:
        """Return this season's catch, of 0 to `MAX_CATCH` tons."""
