"""Score every stored game again from its recorded moves, and compare with the stored result."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import msgspec
from more_itertools import chunked
from msgspec import Struct

from engines import catalog
from engines.api import Game, NoMove
from orchestrator.gameplay.record import InvalidRecordError, Playback
from orchestrator.model.game_ids import compute_game_id, hash_participants
from orchestrator.model.results import (
    GroupResult,
    SeatResult,
    aggregate_group_results,
    get_seat_scores,
)
from orchestrator.model.schedule import GameSetup
from orchestrator.model.seating import assign_seats
from orchestrator.model.stored_game import StoredGame
from orchestrator.storage.store import Store
from sandbox.host.resources import count_cores
from sandbox.seat_status import SeatStatus

_MAX_CHUNK_SIZE = 500
_CHUNKS_PER_CORE = 8


class VerificationResult(Struct):
    """The result of `verify_games`."""

    verified_count: int = 0
    skipped_count: int = 0  # superseded games whose rules are no longer available
    mismatches: dict[str, str] = {}  # error message by game id


class _MismatchError(Exception):
    """A game's record does not reproduce its id or its stored result."""


def verify_games(results_directory: Path) -> VerificationResult:
    """Verify all games of the store in `results_directory`, with one process per core."""
    with Store.open_for_reading(results_directory) as store:
        game_ids = list(store.iter_game_ids())
        configurations = store.read_schedule().configurations
        for game_name in {configuration.setup.game for configuration in configurations}:
            store.load_game(game_name)  # a missing game directory raises once, not per chunk
    chunk_count = _CHUNKS_PER_CORE * count_cores()
    chunks = chunked(game_ids, min(_MAX_CHUNK_SIZE, 1 + len(game_ids) // chunk_count))
    total = VerificationResult()
    with ProcessPoolExecutor(count_cores(), mp_context=get_context("fork")) as executor:
        for result in executor.map(partial(_verify_chunk, results_directory), chunks):
            total.verified_count += result.verified_count
            total.skipped_count += result.skipped_count
            total.mismatches |= result.mismatches
    return total


def _verify_chunk(results_directory: Path, game_ids: list[str]) -> VerificationResult:
    result = VerificationResult()
    with Store.open_for_reading(results_directory) as store:
        checks_ids = not store.read_schedule().has_renamed_groups
        current_rules = _list_current_rules(store, game_ids)
        games = {game_name: store.load_game(game_name) for game_name, _ in current_rules}
        for game_id in game_ids:
            try:
                stored_game = store.read_game(game_id)
                setup = stored_game.setup
                if game := _select_rules(games, setup, (setup.game, setup.rules) in current_rules):
                    _verify_game(game, game_id, stored_game, checks_ids)
                    result.verified_count += 1
                else:
                    result.skipped_count += 1
            except (_MismatchError, InvalidRecordError, msgspec.DecodeError) as error:
                result.mismatches[game_id] = str(error)
            except Exception as error:
                result.mismatches[game_id] = f"playback failed: {error!r}"
    return result


def _list_current_rules(store: Store, game_ids: list[str]) -> set[tuple[str, str]]:
    """Return the (game name, rules hash) pairs whose games are not superseded."""
    if configurations := store.read_schedule().configurations:
        setups = [configuration.setup for configuration in configurations]
        return {(setup.game, setup.rules) for setup in setups}
    # A group's published store has games but no schedule.
    game_names = {store.read_game(game_id).setup.game for game_id in game_ids}
    return {(name, catalog.compute_rules_hash(store.load_game(name))) for name in game_names}


def _select_rules(
    games: dict[str, Game[Any]], setup: GameSetup, is_scheduled: bool
) -> Game[Any] | None:
    """Return the rules that verify a game of `setup`, or None if they are no longer available."""
    game = games.get(setup.game)
    if game and setup.version in game.earlier_versions:
        return game.select_version(setup.version)
    return game if is_scheduled else None


def _verify_game(game: Game[Any], game_id: str, stored_game: StoredGame, checks_id: bool) -> None:
    """Raise `_MismatchError` unless the record reproduces `game_id` and the stored result."""
    provenance = stored_game.provenance
    params = msgspec.convert(stored_game.setup.params, game.params)
    playback = Playback(game, params, stored_game.record)
    participants_hash = hash_participants(provenance.setup_hash, provenance.entrants)
    record_id = compute_game_id(playback.deal.key, participants_hash)
    if checks_id and record_id != game_id:
        raise _MismatchError(f"the record belongs to another game, {record_id}")
    seats = _score_seats(game, params, playback, provenance.scheduled_game.groups)
    actual = _flatten_results(aggregate_group_results(seats), dict(playback.outcome.metrics))
    expected = _flatten_results(stored_game.result.group_results, stored_game.result.metrics)
    if messages := [
        f"{label} is stored as {expected.get(label)}, but the moves give {actual.get(label)}"
        for label in expected | actual
        if actual.get(label) != expected.get(label)
    ]:
        raise _MismatchError("; ".join(messages))


def _score_seats(
    game: Game[Any], params: Any, playback: Playback, groups: tuple[str, ...]
) -> list[SeatResult]:
    """Run `playback` to its end. A record has no statuses, CPU times or logs."""
    illegal_counts = Counter(
        seat
        for _, moves in playback
        for seat, move in moves.items()
        if isinstance(move, NoMove) and not move.out
    )
    group_indexes = assign_seats(game, params, playback.deal, len(groups))
    return [
        SeatResult(
            seat,
            groups[group_indexes[seat]],
            role,
            *get_seat_scores(playback.outcome, seat),
            status=SeatStatus.OK,
            illegal=illegal_counts[seat],
            cpu_seconds=0,
            log="",
            message="",
        )
        for seat, role in enumerate(game.seats(params))
    ]


def _flatten_results(
    group_results: list[GroupResult], game_metrics: dict[str, float]
) -> dict[str, float]:
    """Return every verifiable value, keyed by its label in a mismatch message."""
    return game_metrics | {
        f"the {name} of {result.group} as {result.role}": value
        for result in group_results
        for name, value in (
            {"score": result.score, "illegal": result.illegal} | result.metrics
        ).items()
    }
