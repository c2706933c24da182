"""Write `games.csv` and `standings.csv`."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from more_itertools import chunked

from orchestrator.atomic_file import replace_atomically
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.params import format_param_value, get_display_params
from orchestrator.model.results import GameResult
from orchestrator.model.schedule import Schedule, ScheduledGame
from orchestrator.model.standing import Standing
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.reporting.aggregators import create_aggregators
from orchestrator.reporting.leaderboard import TournamentStandings, build_standings
from orchestrator.storage.store import Store

GAMES_FILE = "games.csv"
STANDINGS_FILE = "standings.csv"
_MAX_NOTE_LENGTH = 1000
_GAMES_PER_CHUNK = 500
_STANDING_COLUMNS = Standing.__struct_fields__
_GAME_COLUMNS = (
    *("tournament", "game_id", "configuration", "repeat", "rotation", "group", "role", "seats"),
    *("score", "status", "illegal", "cpu_seconds", "host", "submission"),
)


def write_csv_files(
    store: Store, schedule: Schedule, output_directory: Path | None = None
) -> list[ResultAggregator]:
    """Write both files in one pass over `store`, and return an aggregator per configuration.

    `output_directory` defaults to the directory of `store`.
    """
    output_directory = output_directory or store.directory
    aggregators = create_aggregators(store, schedule)
    display_params = [get_display_params(a.game, a.configuration.setup.params) for a in aggregators]
    param_names = list(dict.fromkeys(name for params in display_params for name in params))
    metric_names = list(dict.fromkeys(name for a in aggregators for name in a.metrics[1:]))
    header = list(_GAME_COLUMNS)
    for prefix, names in [("param_", param_names), ("metric_", metric_names)]:
        header += [prefix + name if name in [*header, "played_at"] else name for name in names]
    header.append("played_at")

    game_rows = (
        row
        for aggregator, params in zip(aggregators, display_params, strict=True)
        for row in _aggregate_game_rows(
            store, schedule, aggregator, _format_param_cells(params, param_names), metric_names
        )
    )
    write_csv(output_directory / GAMES_FILE, header, game_rows)
    standing_rows = (
        [
            escape_formula(cell) if isinstance(cell, str) else cell
            for cell in map(row.get, _STANDING_COLUMNS)
        ]
        for tournament in build_standings(store, schedule, aggregators)
        for row in _iter_standing_rows(tournament)
    )
    write_csv(output_directory / STANDINGS_FILE, _STANDING_COLUMNS, standing_rows)
    return aggregators


@lru_cache(maxsize=4096)
def escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text` as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _format_param_cells(params: dict[str, Any], names: list[str]) -> list[str]:
    return [
        escape_formula(value) if isinstance(value, str) else format_param_value(value)
        for value in (params.get(name, "") for name in names)
    ]


def _aggregate_game_rows(
    store: Store,
    schedule: Schedule,
    aggregator: ResultAggregator,
    param_cells: list[str],
    metric_names: list[str],
) -> Iterator[list[Any]]:
    """Add each stored result to `aggregator`, and yield its rows of `games.csv`."""
    configuration = aggregator.configuration
    tournament_name = escape_formula(configuration.tournament)
    configuration_name = escape_formula(configuration.name)
    seed = schedule.get_seed(configuration.tournament)
    for scheduled_game, result, played_at in _iter_games(store, GameSequence(seed, configuration)):
        aggregator.add_result(scheduled_game, result)
        for group_result in result.group_results:
            yield [
                tournament_name,
                scheduled_game.id,
                configuration_name,
                scheduled_game.repeat,
                scheduled_game.rotation,
                escape_formula(group_result.group),
                group_result.role,
                group_result.seats,
                group_result.score,
                group_result.status,
                group_result.illegal,
                group_result.cpu_seconds,
                escape_formula(result.host),
                configuration.entrants[group_result.group].submission,
                *param_cells,
                *map((result.metrics | group_result.metrics).get, metric_names),
                played_at,
            ]


def _iter_games(
    store: Store, games: Iterable[ScheduledGame]
) -> Iterator[tuple[ScheduledGame, GameResult, str]]:
    """Yield each played game with its result and its formatted time."""
    for chunk in chunked(games, _GAMES_PER_CHUNK):
        times = store.read_played_at(game.id for game in chunk)
        for game, result in store.iter_results(chunk):
            if result:
                yield game, result, _format_time(times[game.id])


@lru_cache(maxsize=4096)
def _format_time(unix_seconds: int | None) -> str:
    if unix_seconds is None:
        return ""
    return datetime.fromtimestamp(unix_seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _iter_standing_rows(tournament: TournamentStandings) -> Iterator[dict[str, Any]]:
    for leaderboard in tournament.iter_leaderboards():
        for standing in leaderboard.rows:
            note = " ".join(filter(None, [*leaderboard.warnings, standing.note]))
            yield msgspec.structs.asdict(standing) | {"note": note}
        for absence in leaderboard.absences:
            yield {
                "tournament": tournament.name,
                "configuration": leaderboard.configuration,
                "role": leaderboard.role,
                "metric": leaderboard.metric,
                "group": absence.group,
                "games": 0,
                "faults": 0,
                "note": absence.format_reason(_MAX_NOTE_LENGTH),
            }


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[list[Any]], *, is_private: bool = False
) -> None:
    """Atomically replace `path`. A private file is readable by its owner only."""
    with (
        replace_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as stream,
    ):
        if is_private:
            temporary_path.chmod(0o600)
        writer = csv.writer(stream)
        writer.writerow(header)
        writer.writerows(rows)
