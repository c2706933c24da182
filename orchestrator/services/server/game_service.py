"""The process that plays the board's games and requested games on Ray, and refits the board."""

import contextlib
import logging
import time
from collections import deque

import msgspec
from msgspec.structs import replace

from engines import catalog
from engines.api import Deal
from orchestrator.config.course import Course, Tournament
from orchestrator.errors import UserError
from orchestrator.execution.dispatcher import Dispatcher
from orchestrator.execution.messages import NodeRequirements, compute_code_hash
from orchestrator.execution.protocols import Batch
from orchestrator.execution.ray_cluster import connect_cluster
from orchestrator.execution.worker_pool import WorkerPool
from orchestrator.model.results import GameResult
from orchestrator.model.schedule import ScheduledGame
from orchestrator.model.seating import assign_seats
from orchestrator.model.server import Board, GameDetails, GameServiceStatus, WorkerReport
from orchestrator.model.stored_game import EncodedGame
from orchestrator.services.server.board_plan import BoardInputs, BoardPlan
from orchestrator.services.server.context import (
    ACTIVE_SNAPSHOT,
    BOARD_SNAPSHOT,
    STATUS_SNAPSHOT,
    ServerContext,
    is_public,
)
from orchestrator.services.server.entrants import LoadedPlayer, PlayerLoader
from orchestrator.services.server.fair_queue import FairQueue
from orchestrator.services.server.practice_games import PracticeGame, prepare_practice_game
from orchestrator.services.server.setups import list_server_hidden_paths, select_server_sandbox
from orchestrator.services.server.slow_groups import GroupTimings
from orchestrator.services.server.uploads import BOARD_RESERVED_DISK_BYTES
from sandbox.backends.base import Backend
from sandbox.backends.selection import get_option_value

MAX_SUPERSEDED_GAMES = 20_000
_MIN_REFRESH_SECONDS = 1.0
_MAX_REFRESH_LOAD = 0.1  # the fraction of the event loop's time that refreshing may take
_MAX_INITIAL_LOAD_SECONDS = 20
_MAX_PAUSE_SECONDS = 15  # one slow check must not pause the board for longer
_PRUNE_INTERVAL_SECONDS = 600

_logger = logging.getLogger(__name__)


class GameService:
    """Implements `ResultSink`, and keeps `queue` filled from the event loop."""

    def __init__(self, context: ServerContext, backend: Backend, pool: WorkerPool) -> None:
        self._context, self._backend, self._pool = context, backend, pool
        self.queue, self.loader = FairQueue(), PlayerLoader(context, backend)
        self._course, self._timings = context.course, GroupTimings()
        self._games = context.list_games()
        self._plans: dict[str, BoardPlan] = {}
        self._boards = context.games.find_snapshot(BOARD_SNAPSHOT, dict[str, Board]) or {}
        self._practice_games: dict[int, PracticeGame] = {}  # by request id
        self._fixed_players: dict[str, list[LoadedPlayer]] = {}  # by tournament
        self._recent_errors = deque[str](maxlen=5)
        self._start_time = self._refresh_time = self._prune_time = time.monotonic()

    def update_queue(self) -> None:
        self.queue.is_board_paused = self._context.state.has_urgent_uploads(_MAX_PAUSE_SECONDS)
        if (start_time := time.monotonic()) >= self._refresh_time:
            self._refresh_state()
            duration = time.monotonic() - start_time
            self._refresh_time = start_time + max(
                _MIN_REFRESH_SECONDS, duration / _MAX_REFRESH_LOAD
            )
        elif self.queue.needs_jobs:
            self._replace_jobs()

    def _refresh_state(self) -> None:
        context, course = self._context, self._context.course
        if course is not self._course:
            # Workers fix these at their start, so the supervisor must restart this process.
            self.queue.is_finished = _list_worker_inputs(course) != _list_worker_inputs(
                self._course
            )
            self._course, self._games = course, self._games | context.list_games()
        # The remaining space is for uploads.
        self.queue.is_paused = context.get_free_bytes() < BOARD_RESERVED_DISK_BYTES
        if self.queue.is_finished or self.queue.is_paused:
            return
        is_loaded = self.loader.refresh_active_players()
        if (
            is_loaded
            or self._plans
            or time.monotonic() > self._start_time + _MAX_INITIAL_LOAD_SECONDS
        ):
            plans = [self._update_plan(course, t) for t in course.tournaments if is_public(t)]
            self._plans = {plan.tournament.name: plan for plan in plans if plan}
            self._publish_boards()
        self._update_practice_games()
        self._replace_jobs()
        self._release_resources()
        workers = [WorkerReport(each.host, each.description) for each in self._pool.list_statuses()]
        status = GameServiceStatus(
            time.time(), workers, self.queue.count_pending_games(), list(self._recent_errors)
        )
        context.games.write_snapshot(STATUS_SNAPSHOT, status)

    def _update_plan(self, course: Course, tournament: Tournament) -> BoardPlan | None:
        """Return the tournament's plan, which is rebuilt only if its inputs have changed."""
        name, game, fixed = tournament.name, tournament.game, {}
        for path in (path for paths in tournament.fixed.values() for path in paths):
            if not isinstance(outcome := self.loader.poll_player(game, path), LoadedPlayer):
                message = f"the fixed player {path}: {outcome}" if outcome else ""
                self._boards[name] = Board(name, game.name, error_message=message)
                return None
            fixed[path] = outcome
        self._fixed_players[name] = list(fixed.values())
        players = self._list_active_players(game.name)
        entrants = {group: player.entrant for group, player in players.items()}
        inputs = BoardInputs(
            entrants,
            {group: player.version for group, player in players.items()},
            {path: player.entrant for path, player in fixed.items()},
            self._context.get_view().groups,
            self._timings.find_slow_groups(name, entrants),
            self._backend.name,
            self._backend.identity,
        )
        if (plan := self._plans.get(name)) and plan.course is course and plan.inputs == inputs:
            return plan
        seed = self._context.state.get_secret("board seed")
        return BoardPlan(course, tournament, inputs, seed, self._context.games.read_results)

    def _list_active_players(self, game: str) -> dict[str, LoadedPlayer]:
        outcomes = self.loader.active.get(game, {})
        return {group: each for group, each in outcomes.items() if isinstance(each, LoadedPlayer)}

    def _publish_boards(self) -> None:
        for name, plan in self._plans.items():
            if plan.has_new_results:
                board = plan.fit_board()
                # Until a deal is complete, the previous rows of the unchanged groups remain.
                if board.tables or not board.scheduled_game_count or name not in self._boards:
                    self._boards[name] = board
        games = self._context.games
        with games.transaction():
            games.write_snapshot(ACTIVE_SNAPSHOT, self.loader.describe_active_players())
            games.write_snapshot(BOARD_SNAPSHOT, self._boards)

    def _update_practice_games(self) -> None:
        for request in self._context.state.list_practice_requests():
            if request.error_message is None and request.id not in self._practice_games:
                try:
                    game = prepare_practice_game(self._context, self.loader, self._backend, request)
                except UserError as error:
                    self._context.state.finish_practice_request(request.id, str(error))
                else:
                    self._practice_games |= {request.id: game} if game else {}

    def _replace_jobs(self) -> None:
        plans = self._plans.values()
        slow_groups = {group for plan in plans for group in plan.inputs.slow_groups}
        jobs = [job for plan in plans for job in plan.iter_jobs()]
        jobs.sort(key=lambda job: job.game.repeat)
        jobs += [
            replace(each.job, is_slow=not slow_groups.isdisjoint(each.job.game.groups))
            for each in self._practice_games.values()
        ]
        groups = {group for plan in plans for group in plan.inputs.entrants}
        self.queue.replace_jobs(jobs, len(groups - slow_groups))

    def _release_resources(self) -> None:
        """Keep only the builds, configurations and stored games that are in use."""
        players: list[tuple[str, LoadedPlayer]] = []
        configuration_ids, game_ids = set(), set()
        for name, plan in self._plans.items():
            game = plan.tournament.game.name
            active_players = self._list_active_players(game).values()
            players += [(game, each) for each in [*active_players, *self._fixed_players[name]]]
            configuration_ids |= {configuration.id for configuration in plan.configurations}
        for each in self._practice_games.values():
            players += [(each.request.game, player) for player in each.players]
            configuration_ids.add(each.job.owner.id)
        self._pool.replace_builds({(game, p.entrant.submission): p.build for game, p in players})
        self._pool.retain_configurations(configuration_ids)
        if time.monotonic() > self._prune_time + _PRUNE_INTERVAL_SECONDS:
            for plan in self._plans.values():
                game_ids |= plan.game_ids
            self._context.games.delete_superseded_games(game_ids, MAX_SUPERSEDED_GAMES)
            self._prune_time = time.monotonic()

    def store_games(self, games: list[EncodedGame]) -> None:
        """Do nothing: a game is stored with its batch's configuration, in `add_games`."""

    def add_games(self, batch: Batch, games: list[EncodedGame], seconds: float) -> None:
        configuration, setup = batch.configuration, batch.configuration.setup
        game = self._games[setup.game]
        params = msgspec.convert(setup.params, game.params)
        for scheduled_game, encoded in zip(batch.games, games, strict=False):
            groups = scheduled_game.groups
            indexes = assign_seats(game, params, Deal(scheduled_game.key), len(groups))
            seat_groups = [groups[index] for index in indexes]
            details = GameDetails(
                setup.version, setup.params, encoded.record, seat_groups, encoded.logs
            )
            practice_game = self._pop_practice_game(encoded.id)
            versions = self.queue.running_jobs[encoded.id].owner.versions
            requester = practice_game.request.group if practice_game else None
            self._context.games.add_game(configuration, encoded, details, versions, requester)
            if practice_game:
                self._context.state.finish_practice_request(practice_game.request.id)
                continue
            self._timings.add_game(configuration, encoded.group_seconds)
            if plan := self._plans.get(configuration.tournament):
                plan.add_result(encoded.id, msgspec.msgpack.decode(encoded.result, type=GameResult))

    def add_failure(self, batch: Batch, game: ScheduledGame, error_message: str) -> None:
        self.queue.discard_game(game.id)
        self.add_worker_error(batch.configuration.tournament or "requested game", error_message)
        if practice_game := self._pop_practice_game(game.id):
            message = "The server could not finish this game. Request it again."
            self._context.state.finish_practice_request(practice_game.request.id, message)
        elif plan := self._plans.get(batch.configuration.tournament):
            plan.discard_job(game.id)

    def add_worker_error(self, host: str, error_message: str) -> None:
        if (text := f"{host}: {error_message}") not in self._recent_errors:
            _logger.error("%r", text)
            self._recent_errors.append(text)

    def _pop_practice_game(self, game_id: str) -> PracticeGame | None:
        for request_id, practice_game in self._practice_games.items():
            if practice_game.job.game.id == game_id:
                return self._practice_games.pop(request_id)
        return None


def _list_worker_inputs(course: Course) -> list[object]:
    return [course.image, list_server_hidden_paths(course)]


def run_game_service(context: ServerContext, sandbox_name: str, worker_count: int | None) -> None:
    """Play until the course changes in a way that needs new workers."""
    backend = select_server_sandbox(context.course, sandbox_name).backend
    requirements = NodeRequirements(
        compute_code_hash(),
        get_option_value(backend),
        backend.image,
        backend.identity,
        [],
        list_server_hidden_paths(context.course),
        {
            name: catalog.read_game_sources(game.directory)
            for name, game in context.list_games().items()
            if not catalog.is_built_in(name)
        },
    )
    with connect_cluster(None, worker_count) as cluster:
        pool = WorkerPool(cluster, requirements, worker_count)
        service = GameService(context, backend, pool)
        with contextlib.closing(service.loader):
            Dispatcher(pool, service.queue, service).run(service.update_queue)
