"""Records of what `tourney publish` gave to the groups."""

from datetime import datetime

from msgspec import Struct

from engines.api import Metric
from orchestrator.model.schedule import Schedule
from orchestrator.model.standing import Standing


class Publication(Struct, frozen=True):
    """One tournament at the time of its publication."""

    standings: list[Standing]  # of every configuration, and overall
    metrics: list[Metric]  # as the game declared them; its author may change them later
    complete_deal_count: int  # summed over the configurations
    scheduled_deal_count: int  # summed over the configurations
    note: str = ""  # how the standings differ from the published ones, for a 0.1.0 store

    @property
    def is_provisional(self) -> bool:
        return self.complete_deal_count < self.scheduled_deal_count


class ArchivedPublication(Struct, frozen=True):
    """A publication whose tournament `--new-seed` or `--keep-deals` reopened."""

    tournament: str
    publication: Publication
    schedule: Schedule  # of this tournament only; it identifies the published games in the store
    reopened_at: datetime
    directory: str  # holds the CSV files; relative to the results directory
