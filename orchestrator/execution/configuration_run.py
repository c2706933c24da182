"""One configuration's state during a run: which deals may be played, and whether it has stopped."""

from itertools import chain

import msgspec
from msgspec.structs import replace

from orchestrator.execution.game_queue import ConfigurationQueue
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.schedule import Configuration, StopReason
from orchestrator.ranking import sequential
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.ranking.statistics import MIN_DEALS
from orchestrator.storage.store import Store


class ConfigurationRun:
    """A *stage* is the deals up to the next analysis. A fixed schedule has one stage.

    The aggregator gets no result of a later stage, stored or new, before the analysis. Where a
    configuration stops therefore depends neither on the order of play nor on interruptions.
    """

    def __init__(
        self, configuration_id: int, seed: str, aggregator: ResultAggregator, store: Store | None
    ) -> None:
        """Apply the results in `store`, and the analyses that they complete."""
        self.aggregator, self._store = aggregator, store
        configuration, game = aggregator.configuration, aggregator.game
        self._sequence = GameSequence(seed, configuration)
        self._games_per_deal = configuration.games_per_deal
        seat_count = len(game.seats(msgspec.convert(configuration.setup.params, game.params)))
        self.queue = ConfigurationQueue(configuration_id, self._sequence, bytearray(), seat_count)
        self.stage_end = self.released_count = 0  # numbers of deals
        self.has_failed_game = False
        self._stored_flags = bytearray()  # by game, up to `stage_end`
        self._later_stored_count = 0  # the stored games after `stage_end`
        self._load_next_stage()
        self.analyze_complete_stages()
        self._later_stored_count = self._count_stored_games(self.stage_end)

    @property
    def configuration(self) -> Configuration:
        return self.aggregator.configuration

    @property
    def stored_count(self) -> int:
        """The number of scheduled games that had a result before this run."""
        has_stopped = self.configuration.stop_reason is not None
        return self._stored_flags.count(1) + (0 if has_stopped else self._later_stored_count)

    @property
    def is_stage_complete(self) -> bool:
        return self.aggregator.deal_count == self.stage_end

    def _count_stored_games(self, first_repeat: int) -> int:
        if self._store is None:
            return 0
        deals = map(
            self._sequence.list_games_for_deal, range(first_repeat, self.configuration.repeats)
        )
        results = self._store.iter_results(chain.from_iterable(deals))
        return sum(result is not None for _, result in results)

    def _load_next_stage(self) -> None:
        stage_start, self.stage_end = self.stage_end, self.configuration.repeats
        if self.configuration.is_auto:
            self.stage_end = min(self.stage_end, sequential.get_next_analysis(stage_start))
        if self._store is None:
            self._stored_flags += bytes((self.stage_end - stage_start) * self._games_per_deal)
            return
        deals = map(self._sequence.list_games_for_deal, range(stage_start, self.stage_end))
        for scheduled_game, result in self._store.iter_results(chain.from_iterable(deals)):
            self._stored_flags.append(result is not None)
            if result:
                self.aggregator.add_result(scheduled_game, result)
                self._later_stored_count -= 1

    def analyze_complete_stages(self) -> None:
        """After each complete stage of `repeats: auto`, stop or load the next stage."""
        while self.is_stage_complete and self.is_open_ended:
            is_interim = self.stage_end == sequential.get_next_analysis(self.stage_end - 1)
            if is_interim and self.aggregator.are_ranks_settled():
                self._record_stop(StopReason.SETTLED, self.stage_end)
            elif self.stage_end == self.configuration.repeats:
                self._record_stop(StopReason.MAX_GAMES, self.stage_end)
            else:
                self._load_next_stage()

    @property
    def is_open_ended(self) -> bool:
        """Whether this is a configuration with `repeats: auto` that has not stopped."""
        return self.configuration.is_auto and self.configuration.stop_reason is None

    def count_leading_stored_deals(self) -> int:
        """Count the consecutive deals from `released_count` that have no game to play."""
        index = self._stored_flags.find(0, self.released_count * self._games_per_deal)
        end = self.stage_end if index < 0 else index // self._games_per_deal
        return end - self.released_count

    def release_deals(self, deal_count: int) -> bytearray:
        """Advance `released_count` within the stage, and return those deals' played flags."""
        start = self.released_count * self._games_per_deal
        self.released_count += deal_count
        return self._stored_flags[start : self.released_count * self._games_per_deal]

    def count_unreleased_games(self) -> int:
        """Return the most games that this run may still add to `queue`."""
        if self.configuration.stop_reason:
            return 0
        start = self.released_count * self._games_per_deal
        stored_count = self._stored_flags.count(1, start) + self._later_stored_count
        return self.configuration.game_count - start - stored_count

    def stop_at_budget(self) -> None:
        """Make the consecutive complete deals final, if they suffice for rank ranges."""
        repeats = self.aggregator.list_complete_deals().tolist()
        deal_count = sum(index == repeat for index, repeat in enumerate(repeats))
        if self.is_open_ended and not self.has_failed_game and deal_count >= MIN_DEALS:
            self._record_stop(StopReason.BUDGET, deal_count)

    def _record_stop(self, reason: StopReason, deal_count: int) -> None:
        deal_counts = tuple(dict.fromkeys([*self.configuration.final_deal_counts, deal_count]))
        self.aggregator.replace_configuration(
            replace(
                self.configuration,
                repeats=deal_count,
                stop_reason=reason,
                final_deal_counts=deal_counts,
            )
        )
