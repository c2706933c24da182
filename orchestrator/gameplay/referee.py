"""Plays one game: drives the rules, and exchanges requests and replies with the seats."""

import contextlib
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from engines.api import Deal, End, File, Game, Outcome, Start, Step
from engines.judge import check_outcome
from orchestrator.errors import EngineError, InvalidSubmissionError, UserError
from orchestrator.gameplay.driver import GameDriver
from orchestrator.gameplay.record import GameRecorder
from orchestrator.model.results import GameOutput, SeatResult, get_seat_scores
from orchestrator.model.schedule import GameSetup
from orchestrator.model.seating import assign_seats, list_teams
from orchestrator.submissions.builder import Build
from sandbox.backends.names import BackendName
from sandbox.errors import SandboxError
from sandbox.instances.pool import InstancePool
from sandbox.limits import MB
from sandbox.seat_status import SeatStatus
from sandbox.session.game_session import GameSession
from sandbox.session.limit_monitor import LimitUsage

_MAX_LOGGED_REPLIES = 3  # per seat
_MAX_QUOTED_BYTES = 1000
_MAX_STARTUP_LOG_LENGTH = 4000
_SEED_RANGE = 1 << 31  # a seat's seed fits a Java int
_encode = msgspec.json.Encoder().encode

# Called for each protocol line with (seat, is_request, line without its newline).
LineObserver = Callable[[int, bool, bytes], None]


class BuiltPlayer(Struct, frozen=True):
    group: str
    build: Build


def _derive_seat_seed(deal: Deal, seat: int) -> int:
    return deal.secret(f"seat {seat}") % _SEED_RANGE


def _quote_line(line: bytes) -> str:
    line = line.strip()
    return line[:_MAX_QUOTED_BYTES].decode(errors="replace") + (
        " ..." if len(line) > _MAX_QUOTED_BYTES else ""
    )


def _format_expected(message: str) -> str:
    """Reword a msgspec error `message` so that it can follow "expected:"."""
    return message.removeprefix("Expected ").replace("Object missing required", "the", 1)


class _IllegalReplyLog:
    """Counts each seat's illegal replies, and logs the first `_MAX_LOGGED_REPLIES`."""

    def __init__(self, seat_count: int, is_forfeit: bool) -> None:
        self.consequence = "the seat forfeits" if is_forfeit else "the default move was played"
        self.counts = [0] * seat_count
        self.notes: dict[int, list[str]] = {}

    def add_reply(self, step: Step, seat: int, line: bytes, expected: str) -> None:
        self.counts[seat] += 1
        if self.counts[seat] <= _MAX_LOGGED_REPLIES:
            self.notes.setdefault(seat, []).append(
                f"An illegal reply; {self.consequence}.\n"
                f"  request:  {_quote_line(_encode(step.requests[seat]))}\n"
                f"  reply:    {_quote_line(line)}\n"
                f"  expected: {_format_expected(expected)[:_MAX_QUOTED_BYTES]}"
            )


@contextlib.contextmanager
def _classify_errors() -> Iterator[None]:
    """Reraise an I/O error outside the rules as `SandboxError`, and any other as `EngineError`."""
    try:
        yield
    except SandboxError:
        raise
    except Exception as error:
        modules = (
            frame.f_globals.get("__name__", "")
            for frame, _ in traceback.walk_tb(error.__traceback__)
        )
        if isinstance(error, OSError) and not any(name.startswith("engines.") for name in modules):
            raise SandboxError(f"The referee failed: {error}") from None
        raise EngineError(traceback.format_exc()) from None


class Referee:
    """Plays games of one setup. Raises `SandboxError` or `EngineError`; a fault is a result."""

    def __init__(
        self,
        pool: InstancePool,
        game: Game[Any],
        setup: GameSetup,
        line_observer: LineObserver | None = None,
    ) -> None:
        self.pool, self.game, self.setup, self.line_observer = pool, game, setup, line_observer
        with _classify_errors():
            self.params = msgspec.convert(setup.params, game.params)
            self.roles = game.seats(self.params)
        file_params = [f.encode_name for f in msgspec.structs.fields(game.params) if f.type is File]
        self._common_start_fields = {
            "game": game.name,
            "params": {key: value for key, value in setup.params.items() if key not in file_params},
            "limits": msgspec.to_builtins(setup.limits),
        }

    def check_lineup(self, lineup: Sequence[BuiltPlayer]) -> None:
        """Raise `UserError` if `lineup` is too long, or gives a player a role that it lacks."""
        game = self.game
        team_count = len(list_teams(game, self.params))
        if len(lineup) > team_count:
            raise UserError(
                f"{len(lineup)} players are too many: this game has room for {team_count}"
            )
        for index, role in enumerate(game.roles):
            player = lineup[index % len(lineup)]
            if role.name not in player.build.spec.launch:
                order = ", ".join(role.name for role in game.roles)
                raise UserError(
                    f"{player.group} does not play {role.name}. Name a player per role: {order}."
                )

    def play_game(
        self,
        deal: Deal,
        lineup: Sequence[BuiltPlayer],
        usage_observer: Callable[[SeatResult, LimitUsage], None] | None = None,
    ) -> GameOutput:
        """Play `deal` with the players of `lineup`, and return the results and the record."""
        with _classify_errors():
            lineup_indexes = assign_seats(self.game, self.params, deal, len(lineup))
        players = [lineup[index] for index in lineup_indexes]
        illegal_replies = _IllegalReplyLog(len(players), self.game.on_no_move == "forfeit")
        recorder = GameRecorder(deal, illegal_replies.add_reply)
        with self._open_session(deal, dict(enumerate(players))) as (session, driver, lines):
            exchange_lines = (
                partial(self._exchange_observed_lines, session)
                if self.line_observer
                else session.exchange_lines
            )
            while True:
                step = driver.step
                replies = exchange_lines(step.requests, lines)
                driver.submit_moves(recorder.record_step(step, replies))
                if driver.is_finished:
                    break
                lines = [_encode(request) + b"\n" for request in driver.step.requests.values()]
            outcome = driver.outcome
            check_outcome(self.game, self.params, outcome)
            lines = [_encode(end) + b"\n" for end in outcome.ends or [End()] * len(players)]
            memory_mb = session.monitor.get_private_bytes() / MB
            self._report_requests(session, range(len(players)), lines)
            session.finish_game(lines)
        seats = [
            self._build_seat_result(session, index, player.group, outcome, illegal_replies)
            for index, player in enumerate(players)
        ]
        metrics = {name: float(value) for name, value in outcome.metrics.items()}
        group_seconds = {player.group: 0.0 for player in lineup}
        for result, connection in zip(seats, session.seats, strict=True):
            blocked_seconds = session.monitor.get_blocked_seconds(connection)
            group_seconds[result.group] += result.cpu_seconds + blocked_seconds
            if usage_observer:
                usage_observer(result, session.monitor.compute_usage(connection))
        record = recorder.encode_record()
        return GameOutput(seats, metrics, outcome.curves, record, memory_mb, group_seconds)

    def check_startup(self, deal: Deal, player: BuiltPlayer, role: str) -> None:
        """Start `player` in `role`, and raise `InvalidSubmissionError` if it faults."""
        with self._open_session(deal, {self.roles.index(role): player}) as (session, _, lines):
            session.exchange_lines([0], lines)
            session.stop_seats()
        seat = session.seats[0]
        if seat.status != SeatStatus.OK:
            log = session.get_seat_log(seat)[-_MAX_STARTUP_LOG_LENGTH:]
            raise InvalidSubmissionError(
                f"The player does not start as {role}. {seat.message}\n{log}".strip()
            )

    @contextlib.contextmanager
    def _open_session(
        self, deal: Deal, players: dict[int, BuiltPlayer]
    ) -> Iterator[tuple[GameSession, GameDriver, list[bytes]]]:
        """Start the rules and `players`, by seat. Yield the session, driver and `start` lines."""
        game, limits = self.game, self.setup.limits
        debug = self.setup.sandbox == BackendName.NONE and not limits.move_seconds
        with _classify_errors():
            driver = GameDriver(game.play(self.params, deal))
            start_lines = [self.encode_start(driver.step, deal, seat) for seat in players]
        # Groups never share an instance, even with equal submissions: one could exhaust its memory.
        keys = {seat: (p.group, p.build.key, game.name) for seat, p in players.items()}
        programs = {
            keys[seat]: partial(player.build.create_program, game, self.setup.preload)
            for seat, player in players.items()
        }
        try:
            instances = self.pool.acquire_instances(programs, limits.group_memory_mb)
            jobs = [
                (instances[keys[seat]], p.build.create_job(game, self.roles[seat], limits, debug))
                for seat, p in players.items()
            ]
            seeds = [_derive_seat_seed(deal, seat) for seat in players]
            with GameSession(jobs, seeds, limits) as session:
                try:
                    with _classify_errors():
                        yield session, driver, start_lines
                except EngineError:
                    session.stop_seats()
                    raise
        except SandboxError:
            self.pool.discard_instances()
            raise

    def encode_start(self, step: Step, deal: Deal, seat: int) -> bytes:
        """Encode the `start` request of `seat` in `step`, with the fields common to all games."""
        start = step.requests.get(seat)
        if not isinstance(start, Start):
            raise TypeError("the rules must open with `yield from begin([one Start per seat])`")
        seat_fields = {"role": self.roles[seat], "id": seat, "seed": _derive_seat_seed(deal, seat)}
        return (
            _encode(msgspec.structs.replace(start, **self._common_start_fields, **seat_fields))
            + b"\n"
        )

    def _exchange_observed_lines(
        self, session: GameSession, seats: Collection[int], lines: list[bytes]
    ) -> list[bytes | None]:
        self._report_requests(session, seats, lines)
        replies = session.exchange_lines(seats, lines)
        for seat, reply in zip(seats, replies, strict=True):
            if reply and self.line_observer:
                self.line_observer(seat, False, reply.rstrip())
        return replies

    def _report_requests(
        self, session: GameSession, seats: Collection[int], lines: list[bytes]
    ) -> None:
        if self.line_observer:
            for seat, line in zip(seats, lines, strict=True):
                if session.seats[seat].status == SeatStatus.OK:
                    self.line_observer(seat, True, line.rstrip())

    def _build_seat_result(
        self,
        session: GameSession,
        index: int,
        group: str,
        outcome: Outcome,
        illegal_replies: _IllegalReplyLog,
    ) -> SeatResult:
        seat = session.seats[index]
        assert seat.exit
        notes, log = illegal_replies.notes.get(index, []), session.get_seat_log(seat)
        if seat.message:
            notes = [*notes, f"{seat.status}: {seat.message}"]
        if notes and log and not log.endswith("\n"):
            log += "\n"
        return SeatResult(
            index,
            group,
            self.roles[index],
            *get_seat_scores(outcome, index),
            seat.status,
            illegal_replies.counts[index],
            round(seat.exit.cpu_seconds, 6),
            log + "".join(f"[tourney] {note}\n" for note in notes),
            seat.message or "".join(notes[:1]),
        )
