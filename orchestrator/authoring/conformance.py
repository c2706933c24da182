"""The conformance suite for games. It plays the game's `brief` params in process."""

import math
import shlex
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
from msgspec import Struct

from engines import catalog
from engines.api import Deal, Game, NoMove, Scatter
from engines.bridges.simulator import get_simulator
from engines.bridges.simulator.messages import REJECT, Call
from orchestrator.authoring.declaration_checks import find_declaration_errors, get_brief_params
from orchestrator.authoring.errors import ConformanceError
from orchestrator.authoring.forfeit_checks import NO_MOVE_CHOICE, check_forfeits
from orchestrator.authoring.golden import check_golden_file, get_golden_path, write_golden_file
from orchestrator.authoring.inflation import check_inflation
from orchestrator.authoring.reply_fuzzer import (
    ReplyFuzzer,
    ReplyGenerator,
    generate_malformed_reply,
    generate_no_reply,
)
from orchestrator.authoring.seat_inputs import describe_seat_inputs
from orchestrator.authoring.simulation import (
    SimulatedGame,
    replay_without_checks,
    simulate_game,
    simulate_record,
)
from orchestrator.authoring.subprocess_playback import replay_in_subprocess
from orchestrator.authoring.transcript import find_first_difference, transcribe_record
from orchestrator.config.param_parser import parse_param_pairs
from orchestrator.errors import UserError
from orchestrator.gameplay.record import InvalidRecordError

__all__ = ["Effort", "assert_conforms", "run_conformance_checks"]


class Effort(Struct, frozen=True):
    """Each reply strategy plays deals until it reaches one of the three maximums."""

    max_deals: int = 20
    max_requests: int = 1800
    max_cpu_seconds: float = math.inf
    hash_seeds: tuple[int, ...] = (1, 2)  # one subprocess each


_DEFAULT_EFFORT = Effort()
# One deal of some library games takes seconds: bridge solves it double dummy.
_LIBRARY_EFFORT = Effort(max_cpu_seconds=0.5)
# A simulator is imported anew for each game, and generated replies are rarely its legal moves.
_SIMULATOR_EFFORT = Effort(max_deals=5, max_requests=400)


def assert_conforms(game: str | Path) -> None:
    """Raise `AssertionError` unless `game`, a name or a directory, passes the suite."""
    try:
        list(run_conformance_checks(str(game)))
    except (ConformanceError, UserError, catalog.GameLoadError) as error:
        raise AssertionError(str(error)) from None


def run_conformance_checks(
    reference: str,
    update_golden: bool = False,
    param_pairs: Sequence[str] = (),
    sample_records: Iterable[bytes] = (),
    effort: Effort | None = None,
) -> Iterator[str]:
    """Yield a line for each check that passes. Raise `ConformanceError` at the first failure.

    KEY=VALUE `param_pairs` override `brief`. `sample_records` are games that players played with
    those params; they are checked like the generated ones.
    """
    game = catalog.load(reference)
    _check_declaration(game)
    yield "ok: the declaration is valid"

    effort = effort or _select_effort(game)
    params = _create_params(game, param_pairs)
    fuzzer = ReplyFuzzer(params)
    simulations: list[SimulatedGame] = []
    # A strategy's name is part of its deal keys.
    for strategy, generate_reply in {
        "every seat out": generate_no_reply,
        "every reply malformed": generate_malformed_reply,
        "legal replies": fuzzer.generate_legal_reply,
        "the same reply over and over": fuzzer.generate_repeated_reply,
        "well-typed replies, legal or not": fuzzer.generate_typed_reply,
        "arbitrary bytes and JSON": fuzzer.generate_random_reply,
        "a mix of all these": fuzzer.generate_mixed_reply,
    }.items():
        try:
            batch = _simulate_batch(game, params, strategy, generate_reply, effort)
        except ConformanceError as error:
            raise ConformanceError(f"with {strategy}, {error}") from None
        simulations += batch
        yield f"ok: the outcome is valid with {strategy} ({_format_counts(batch)})"
    if batch := [simulate_record(game, params, record) for record in sample_records]:
        simulations += batch
        yield f"ok: the outcome is valid with the sample players ({_format_counts(batch)})"
    yield from _list_coverage_gaps(game, simulations, fuzzer)
    if simulator := get_simulator(game):
        calls = (r for each in simulations for r in each.requests if isinstance(r, Call))
        yield f"note: {describe_seat_inputs(simulator, calls)}"
    if game.on_no_move == "forfeit":
        check_forfeits(game, params, fuzzer, simulations)
        yield "ok: a seat that forfeits gets the worst score"
    elif game.on_no_move is None:
        yield f"note: {NO_MOVE_CHOICE}"

    if params != _create_params(game, param_pairs):
        raise ConformanceError(
            "the rules mutated `params`, which is shared between games. Mutate a copy instead"
        )
    _check_determinism(game, params, simulations)
    yield "ok: the deal and the moves determine the game, and checks have no side effects"
    _check_records(game, params, simulations, effort.hash_seeds)
    yield "ok: records play back, in this process and in subprocesses with other hash seeds"
    if game.library:  # its replies are single legal actions, and it has no directory for a file
        return
    check_inflation(game, params, fuzzer, simulations)
    yield "ok: no oversized reply is relayed to another seat"
    if game.charts:
        _check_scatter_charts(game, simulations)
        yield "ok: the chart data is valid"
    yield _check_or_update_golden(reference, game, get_brief_params(game), update_golden)


def _select_effort(game: Game[Any]) -> Effort:
    if game.library:
        return _LIBRARY_EFFORT
    return _SIMULATOR_EFFORT if get_simulator(game) else _DEFAULT_EFFORT


def _create_params(game: Game[Any], param_pairs: Sequence[str]) -> Any:
    if not param_pairs:
        return get_brief_params(game)
    return msgspec.convert(parse_param_pairs(game, param_pairs, game.brief), game.params)


def _check_declaration(game: Game[Any]) -> None:
    try:
        messages = list(find_declaration_errors(game))
    except Exception as error:
        messages = [f"it raised an exception:\n{catalog.format_game_traceback(error)}"]
    if messages:
        raise ConformanceError(
            "invalid declaration:" + "".join(f"\n- {message}" for message in messages)
        )


def _simulate_batch(
    game: Game[Any], params: Any, strategy: str, generate_reply: ReplyGenerator, effort: Effort
) -> list[SimulatedGame]:
    batch: list[SimulatedGame] = []
    request_count, deadline = 0, time.process_time() + effort.max_cpu_seconds
    while len(batch) < effort.max_deals and request_count < effort.max_requests:
        deal = Deal(f"{strategy} {len(batch)}".encode())
        batch.append(simulate_game(game, params, deal, generate_reply))
        request_count += sum(map(len, batch[-1].moves))
        if time.process_time() > deadline:
            break
    return batch


def _format_counts(batch: list[SimulatedGame]) -> str:
    moves = [
        move for simulation in batch for step in simulation.moves[1:] for move in step.values()
    ]
    legal_count = sum(not isinstance(move, NoMove) for move in moves)
    return f"games: {len(batch)}, replies: {len(moves)}, legal: {legal_count}"


def _list_coverage_gaps(
    game: Game[Any], simulations: list[SimulatedGame], fuzzer: ReplyFuzzer
) -> Iterator[str]:
    request_types = {type(request) for each in simulations for request in each.requests}
    for question in dict.fromkeys(q for role in game.roles for q in role.questions):
        if question is REJECT:  # a notification, to which no reply is legal
            continue
        if question.request not in request_types:
            yield f"note: no {question.request.__name__} was sent: cover it in a separate test"
        elif not fuzzer.has_legal_reply(question.reply):
            reply_name = question.reply.__name__
            yield f"note: no legal {reply_name} was generated: cover it in a separate test"


def _check_determinism(game: Game[Any], params: Any, simulations: list[SimulatedGame]) -> None:
    for simulation in simulations:
        try:
            actual = replay_without_checks(game, params, simulation).list_lines()
        except ConformanceError as error:
            actual = [str(error).splitlines()[-1]]
        if difference := find_first_difference(simulation.transcript.list_lines(), actual):
            raise ConformanceError(
                "the same deal and moves produced a different game when no check was called. Take "
                "all randomness from `deal.stream(name)`, keep no state between games, and keep "
                f"checks free of side effects:\n{difference}"
            )


def _check_records(
    game: Game[Any], params: Any, simulations: list[SimulatedGame], hash_seeds: Sequence[int]
) -> None:
    for simulation in simulations:
        try:
            actual = transcribe_record(game, params, simulation.record).list_lines()
        except InvalidRecordError as error:
            actual = [str(error)]
        if difference := find_first_difference(simulation.transcript.list_lines(), actual):
            raise ConformanceError(
                "a game's record does not play back. A check must accept any reply that it has "
                f"normalized, and that reply must have its declared types:\n{difference}"
            )
    records = [simulation.record for simulation in simulations]
    for hash_seed in hash_seeds:
        transcripts = replay_in_subprocess(game, params, records, hash_seed)
        for simulation, actual in zip(simulations, transcripts, strict=True):
            if difference := find_first_difference(simulation.transcript.list_lines(), actual):
                raise ConformanceError(
                    f"the game differs in a subprocess with PYTHONHASHSEED={hash_seed}. Sort a set "
                    f"before iterating over it, and use neither hash() nor id():\n{difference}"
                )


def _check_scatter_charts(game: Game[Any], simulations: list[SimulatedGame]) -> None:
    for chart in (chart for chart in game.charts if isinstance(chart, Scatter)):
        for outcome in (simulation.outcome for simulation in simulations):
            seat_values = {"score": outcome.scores, **outcome.seat_metrics}
            means = {name: fmean(values) for name, values in seat_values.items()}
            try:
                _x, _y = map(float, chart.point(means | dict(outcome.metrics)))
            except Exception as error:
                raise ConformanceError(
                    f"`point` of the chart {chart.title!r} must map the means of `score` and the "
                    f"metrics to two numbers:\n{catalog.format_game_traceback(error)}"
                ) from None


def _check_or_update_golden(
    reference: str, game: Game[Any], params: Any, update_golden: bool
) -> str:
    """Return the line to report."""
    try:
        check_golden_file(game, params)
    except ConformanceError as error:
        if not update_golden:
            raise ConformanceError(
                f"{error}\nIf the rules are correct, run "
                f"`tourney test-game {shlex.quote(reference)} --update-golden`. "
                "Also increment `version` if games were played under the previous rules"
            ) from None
        # Not required of unchanged rules, where the edit alone would supersede the stored games.
        if game.on_no_move is None:
            raise ConformanceError(f"golden.txt was not written: {NO_MOVE_CHOICE}") from None
        write_golden_file(game, params)
        return f"wrote {get_golden_path(game)}: review and commit it"
    return "ok: the game matches golden.txt"
