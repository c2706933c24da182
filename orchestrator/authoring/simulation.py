"""Plays one game in process, and checks at every step that the rules obey the engine API."""

import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from engines.api import Deal, End, Game, Illegal, NoMove, Outcome, Play, Reply, Request, Step
from engines.catalog import format_game_traceback
from engines.judge import check_outcome
from orchestrator.authoring.errors import ConformanceError
from orchestrator.authoring.reply_fuzzer import ReplyGenerator
from orchestrator.authoring.transcript import Transcript, format_json, truncate_line
from orchestrator.gameplay.driver import GameDriver, Moves
from orchestrator.gameplay.record import GameRecorder, InvalidRecordError, Playback

MAX_REQUESTS = 50_000
STEP_TIMEOUT_SECONDS = 10.0  # CPU time of the rules between two yields
_get_decoder = cache(msgspec.json.Decoder)


class SimulatedGame(Struct):
    deal: Deal
    transcript: Transcript
    moves: list[Moves]  # by step
    outcome: Outcome
    requests: list[Request]
    record: bytes


def simulate_game(
    game: Game[Any], params: Any, deal: Deal, generate_reply: ReplyGenerator
) -> SimulatedGame:
    """Play a game with the replies of `generate_reply`, judged and recorded as by the referee."""
    recorder, transcript = GameRecorder(deal, lambda *illegal_reply: None), Transcript()
    seat_roles, request_count = game.seats(params), 0
    history: list[Moves] = []
    requests: list[Request] = []
    driver = _start_game(game, params, deal)
    while not driver.is_finished:
        step = driver.step
        _check_step(game, seat_roles, step, is_first=not history)
        request_count += len(step.requests) or 1
        if request_count > MAX_REQUESTS:
            raise ConformanceError(
                f"the game did not end within {MAX_REQUESTS} requests. Add a turn limit that is "
                "independent of the replies, or set `brief` to params of a shorter game"
            )
        requests += step.requests.values()
        checked_step = Step(step.requests, step.reply, _wrap_check(step) if step.check else None)
        reply_lines = [generate_reply(checked_step, seat) for seat in step.requests]
        moves = recorder.record_step(checked_step, reply_lines)
        history.append(moves)
        transcript.add_step(step, moves)
        _submit_moves(driver, moves)
    outcome = driver.outcome
    _check_outcome_and_ends(game, params, outcome)
    transcript.add_outcome(outcome)
    _check_replies_unmodified(history, transcript)
    record = recorder.encode_record()
    return SimulatedGame(deal, transcript, history, outcome, requests, record)


def simulate_record(game: Game[Any], params: Any, record: bytes) -> SimulatedGame:
    """Simulate the game in `record`, which must have only legal replies."""
    playback = Playback(game, params, record)
    try:
        lines = iter([msgspec.json.encode(m) for _, moves in playback for m in moves.values()])
    except InvalidRecordError as error:
        raise ConformanceError(f"a sample player's game does not play back: {error}") from None
    return simulate_game(game, params, playback.deal, lambda step, seat: next(lines, None))


def replay_without_checks(game: Game[Any], params: Any, original: SimulatedGame) -> Transcript:
    """Submit the moves of `original` without calling `Step.check`, until a step differs."""
    transcript, driver = Transcript(), _start_game(game, params, original.deal)
    for moves in original.moves:
        step = driver.step
        if driver.is_finished or not isinstance(step, Step) or list(step.requests) != list(moves):
            return transcript
        transcript.add_step(step, moves)
        _submit_moves(driver, moves)
    if driver.is_finished:
        transcript.add_outcome(driver.outcome)
    return transcript


def _start_game(game: Game[Any], params: Any, deal: Deal) -> GameDriver:
    seat_count = len(game.seats(params))
    with _translate_errors({}):
        driver = GameDriver(_create_rules(game, params, deal))
    step = driver.step
    if not isinstance(step, Step) or step.reply is not Reply or len(step.requests) != seat_count:
        raise ConformanceError(
            f"`play` must start with `yield from begin(starts)`, with a Start for each of the "
            f"{seat_count} seats"
        )
    return driver


def _create_rules(game: Game[Any], params: Any, deal: Deal) -> Play:
    rules = game.play(params, deal)
    if not isinstance(rules, Generator):
        raise TypeError("`play` must be a generator that starts with `yield from begin(starts)`")
    return rules


def _submit_moves(driver: GameDriver, moves: Moves) -> None:
    with _translate_errors(moves):
        driver.submit_moves(dict(moves))
    if driver.is_finished and not isinstance(driver.outcome, Outcome):
        raise ConformanceError(f"`play` must return an Outcome, got {driver.outcome!r:.80}")


@contextmanager
def _translate_errors(moves: Moves) -> Iterator[None]:
    """Convert an exception or a timeout in the rules, which received `moves`."""
    try:
        with _limit_cpu_time():
            yield
    except StopIteration:
        raise ConformanceError(
            "`play` returned before its first step. It must start with `yield from begin(starts)`"
        ) from None
    except Exception as error:
        moves_text = ", ".join(f"{move!r} by seat {seat}" for seat, move in moves.items())
        context = (
            f" after the moves {truncate_line(moves_text)}. If a move is illegal, reject it in "
            "the check"
        )
        raise ConformanceError(
            f"the rules raised an exception{context if moves else ''}:\n"
            f"{format_game_traceback(error)}"
        ) from None


@contextmanager
def _limit_cpu_time() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield  # only the main thread can install a signal handler
        return
    previous_handler = signal.signal(signal.SIGVTALRM, _raise_timeout)
    signal.setitimer(signal.ITIMER_VIRTUAL, STEP_TIMEOUT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)


def _raise_timeout(*_: Any) -> None:
    raise TimeoutError(
        f"no step after {STEP_TIMEOUT_SECONDS:g} s of CPU time: check for an infinite loop"
    )


def _wrap_check(step: Step) -> Callable[[int, Reply], Reply | None]:
    """Return `step.check`, extended to validate its return value and its exceptions."""

    def check_reply(seat: int, reply: Reply) -> Reply | None:
        assert step.check
        try:
            normalized = step.check(seat, reply)
            if normalized is None or type(normalized) is step.reply:
                return normalized
            violation = f"returned {normalized!r:.80}"
        except Illegal:
            raise
        except Exception as error:
            violation = "raised:\n" + format_game_traceback(error)
        raise ConformanceError(
            f"a check must raise Illegal, or return None or a normalized {step.reply.__name__}. "
            f"For seat {seat}'s reply {truncate_line(format_json(reply))} it {violation}"
        )

    return check_reply


def _check_step(game: Game[Any], seat_roles: Sequence[str], step: Any, is_first: bool) -> None:
    if not isinstance(step, Step):
        raise ConformanceError(
            f"the rules yielded {step!r:.80} instead of a Step. Use `yield from`, not `yield`"
        )
    for seat, request in step.requests.items():
        if type(seat) is not int or not 0 <= seat < len(seat_roles):
            raise ConformanceError(
                f"the rules sent a request to seat {seat!r}; expected 0 to {len(seat_roles) - 1}"
            )
        role = game.get_role(seat_roles[seat])
        declared_types = (
            [(role.start, Reply)] if is_first else [(q.request, q.reply) for q in role.questions]
        )
        if (type(request), step.reply) not in declared_types:
            raise ConformanceError(
                f"seat {seat} was sent {type(request).__qualname__} with reply type "
                f"{step.reply.__name__}, which is not {'the start' if is_first else 'a question'} "
                f"of its role, {role.name}. Fix the rules or the Role"
            )
        _check_message(request, type(request))


def _check_message(request: Request, request_type: type[Request]) -> None:
    try:
        _get_decoder(request_type).decode(msgspec.json.encode(request))
    except (TypeError, ValueError, msgspec.MsgspecError) as error:
        raise ConformanceError(
            f"{truncate_line(repr(request))} cannot be decoded as its declared type, "
            f"{request_type.__name__}: {error}. Fix the value or the field's type"
        ) from None


def _check_outcome_and_ends(game: Game[Any], params: Any, outcome: Outcome) -> None:
    try:
        check_outcome(game, params, outcome)
    except (ValueError, TypeError, OverflowError) as error:
        raise ConformanceError(f"invalid Outcome: {error}") from None
    seat_roles = game.seats(params)
    for role, end in zip(seat_roles, outcome.ends or [End()] * len(seat_roles), strict=True):
        _check_message(end, game.get_role(role).end)


def _check_replies_unmodified(history: list[Moves], transcript: Transcript) -> None:
    for moves, lines in zip(history, transcript.steps, strict=True):
        for move, line in zip(moves.values(), lines[1::2], strict=True):
            if not isinstance(move, NoMove) and not line.endswith(f"← {format_json(move)}"):
                raise ConformanceError(
                    f"the rules mutated a reply ({truncate_line(line)}), which may be shared "
                    "between turns. Copy it first, or declare its lists as tuples"
                )
