"""One tournament's practice schedule for the active versions, and the standings fitted to it.

The schedule depends only on the practice seed and the active submissions, and only complete deals
count. So the standings do not depend on when, or in which order, games were played, and a game of
a replaced version, whose id differs, never counts.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.config.course import Course, Tournament
from orchestrator.config.repeats import DEFAULT_REPEATS
from orchestrator.errors import UserError
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.results import GameResult
from orchestrator.model.schedule import Configuration, Entrant, ScheduledGame
from orchestrator.model.server import Board, BoardTable
from orchestrator.ranking.standing_rows import is_lower_better
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.reporting.leaderboard import build_leaderboards, count_ranked_games
from orchestrator.scheduling.configurations import build_configurations
from orchestrator.services.server.fair_queue import Job, QueuedConfiguration

MAX_BOARD_DEALS, MAX_BOARD_GAMES = 100, 10_000  # per configuration, and per tournament
_MIN_BOARD_DEALS = 5  # fewer deals give no rank ranges


class BoardInputs(Struct, frozen=True):
    """Everything that a plan depends on, besides the course."""

    entrants: dict[str, Entrant]
    versions: dict[str, int | None]
    fixed_entrants: dict[Path, Entrant]
    known_groups: list[str]
    slow_groups: frozenset[str]
    sandbox: str
    runtime: str


class BoardPlan:
    """With slow groups it has a second schedule without them, so that they delay no other group."""

    def __init__(
        self,
        course: Course,
        tournament: Tournament,
        inputs: BoardInputs,
        seed: str,
        read_results: Callable[[Collection[str]], Mapping[str, GameResult]],
    ) -> None:
        self.course, self.tournament, self.inputs, self._seed = course, tournament, inputs, seed
        self.configurations: list[QueuedConfiguration] = []
        self.has_new_results, self._error_message = True, ""
        self._jobs: dict[str, Job] = {}
        self._consumers: dict[str, list[tuple[ResultAggregator, ScheduledGame]]] = defaultdict(list)
        self._fast_aggregators = (
            self._add_schedule(inputs.slow_groups) if inputs.slow_groups else []
        )
        self._aggregators = self._add_schedule(frozenset())
        self.game_ids = set(self._jobs)
        for game_id, result in read_results(self.game_ids).items():
            self.add_result(game_id, result)

    def _add_schedule(self, omitted_groups: frozenset[str]) -> list[ResultAggregator]:
        game, aggregators = self.tournament.game, []
        for configuration in self._build_configurations(omitted_groups):
            seat_count = len(game.seats(msgspec.convert(configuration.setup.params, game.params)))
            owner = QueuedConfiguration(configuration, seat_count, self.inputs.versions)
            self.configurations.append(owner)
            aggregators.append(ResultAggregator(game, configuration))
            for scheduled_game in GameSequence(self._seed, configuration):
                job = Job(owner, scheduled_game)
                if slow_groups := self.inputs.slow_groups.intersection(scheduled_game.groups):
                    job = Job(owner, scheduled_game, ("slow", min(slow_groups)), is_slow=True)
                self._jobs.setdefault(scheduled_game.id, job)
                self._consumers[scheduled_game.id].append((aggregators[-1], scheduled_game))
        return aggregators

    def _build_configurations(self, omitted_groups: frozenset[str]) -> list[Configuration]:
        """Return small deals, with about as many games as the file asks for, within the limits."""
        inputs, tournament = self.inputs, self.tournament
        entrants = {g: each for g, each in inputs.entrants.items() if g not in omitted_groups}
        if not entrants:
            return []
        try:
            configurations = build_configurations(
                self.course,
                replace(tournament, repeats=None, max_games=None),
                entrants,
                inputs.fixed_entrants,
                [group for group in inputs.known_groups if group not in entrants],
                inputs.sandbox,
                inputs.runtime,
            )
        except UserError as error:
            self._error_message = str(error)
            return []
        games_per_deal = sum(configuration.games_per_deal for configuration in configurations)
        max_deals = min(MAX_BOARD_DEALS, MAX_BOARD_GAMES // max(1, games_per_deal))
        scale = (tournament.repeats or DEFAULT_REPEATS) / DEFAULT_REPEATS
        return [
            replace(
                configuration,
                repeats=max(_MIN_BOARD_DEALS, min(max_deals, round(configuration.repeats * scale))),
                max_games=None,
            )
            for configuration in configurations
        ]

    def add_result(self, game_id: str, result: GameResult) -> None:
        """Count `result` if this plan schedules `game_id`."""
        self.discard_job(game_id)
        for aggregator, scheduled_game in self._consumers.pop(game_id, ()):
            aggregator.add_result(scheduled_game, result)
            self.has_new_results = True

    def discard_job(self, game_id: str) -> None:
        self._jobs.pop(game_id, None)

    def iter_jobs(self) -> Iterator[Job]:
        return iter(self._jobs.values())

    def fit_board(self) -> Board:
        """Rank by the schedule with the most complete deals; the full one wins a tie."""
        self.has_new_results = False
        aggregators = max(self._aggregators, self._fast_aggregators, key=_compute_progress)
        game, is_standardized = self.tournament.game, len(aggregators) > 1
        leaderboards = (
            build_leaderboards(game, aggregators, overall=is_standardized) if aggregators else []
        )
        tables = [
            BoardTable(b.role, is_lower_better(game, b.role, b.metric), is_standardized, b.rows)
            for b in leaderboards
            if b.metric == "score" and b.rows
        ]
        return Board(
            self.tournament.name,
            game.name,
            tables,
            {group: entrant.submission for group, entrant in self.inputs.entrants.items()},
            [] if aggregators is self._aggregators else sorted(self.inputs.slow_groups),
            count_ranked_games(aggregators),
            sum(aggregator.configuration.game_count for aggregator in aggregators),
            self._error_message,
        )


def _compute_progress(aggregators: list[ResultAggregator]) -> float:
    scheduled_count = sum(aggregator.configuration.repeats for aggregator in aggregators)
    return sum(aggregator.deal_count for aggregator in aggregators) / max(1, scheduled_count)
