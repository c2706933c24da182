"""Freezes the tournaments that tourney 0.1.0 published, with the standings that it wrote.

That release ranked by another method and stored no standings, so they come from `standings.csv`.
"""

import csv
import re
import shutil
from pathlib import Path

import msgspec
from msgspec.structs import replace

from orchestrator.model.game_ids import GameSequence
from orchestrator.model.publication import Publication
from orchestrator.model.schedule import Schedule
from orchestrator.model.standing import Standing
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.reporting.csv_export import STANDINGS_FILE
from orchestrator.services.freezing import create_publication, list_unrecorded_tournaments
from orchestrator.storage.store import Store

BACKUP_FILE = "standings-0.1.0.csv"
_FORMULA_PREFIX = re.compile(r"^'(?=\s*[=+\-@])")
_PUBLISHED_FIELDS = ("mean", "ci_low", "ci_high", "rank", "rank_best", "rank_worst")
_RECOMPUTED_NOTE = (
    f"{STANDINGS_FILE} of tourney 0.1.0 was missing or edited, so the standings were computed "
    "by the current method and may differ from those that the groups were given."
)
_RANGES_REMOVED_NOTE = (
    "The ranks are as published. The rank ranges are omitted, because tourney 0.1.0 "
    f"underestimated them for this schedule; {BACKUP_FILE} has them."
)


def upgrade_publications(results_directory: Path) -> None:
    """Record the publications of tourney 0.1.0, once, before `standings.csv` is rewritten."""
    with Store.open_for_reading(results_directory) as store:
        if not list_unrecorded_tournaments(store):
            return
    with Store.open_for_writing(results_directory) as store:
        record_publications(store)


def record_publications(store: Store) -> None:
    """Do the work of `upgrade_publications` in a store that is open for writing."""
    if not (names := list_unrecorded_tournaments(store)):
        return
    standings_path, backup_path = store.directory / STANDINGS_FILE, store.directory / BACKUP_FILE
    if standings_path.is_file() and not backup_path.exists():
        shutil.copy2(standings_path, backup_path)
    rows, schedule = _read_standings(backup_path), store.read_schedule()
    publications = {}
    for name in names:
        recomputed = create_publication(_load_aggregators(store, schedule, name))
        if recomputed.complete_deal_count:
            publications[name] = _restore_standings(
                recomputed, [row for row in rows if row.tournament == name]
            )
    store.write_publications(publications)


def _read_standings(path: Path) -> list[Standing]:
    """Return no rows if the file is missing or malformed."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            records = [
                {column: _FORMULA_PREFIX.sub("", cell) or None for column, cell in record.items()}
                for record in csv.DictReader(stream)
            ]
        return msgspec.convert(records, list[Standing], strict=False)
    except (FileNotFoundError, ValueError, TypeError, csv.Error, msgspec.ValidationError):
        return []


def _load_aggregators(store: Store, schedule: Schedule, tournament: str) -> list[ResultAggregator]:
    configurations = [c for c in schedule.configurations if c.tournament == tournament]
    game = store.load_game(configurations[0].setup.game)
    aggregators = [ResultAggregator(game, configuration) for configuration in configurations]
    for aggregator in aggregators:
        games = GameSequence(schedule.get_seed(tournament), aggregator.configuration)
        for scheduled_game, result in store.iter_results(games):
            if result:
                aggregator.add_result(scheduled_game, result)
    return aggregators


def _get_row_key(row: Standing) -> tuple[str, str, str, str, int]:
    return row.configuration, row.role, row.metric, row.group, row.games


def _restore_standings(recomputed: Publication, published_rows: list[Standing]) -> Publication:
    """Use `published_rows` if they cover the same groups and game counts as `recomputed`."""
    recomputed_rows = {_get_row_key(row): row for row in recomputed.standings}
    if recomputed_rows.keys() != set(map(_get_row_key, published_rows)):
        return replace(recomputed, note=_RECOMPUTED_NOTE)
    rows, note = [], ""
    for published_row in published_rows:
        row = recomputed_rows[_get_row_key(published_row)]
        values = {field: getattr(published_row, field) for field in _PUBLISHED_FIELDS}
        if row.rank_best is None and published_row.rank_best is not None:
            values |= {"rank_best": None, "rank_worst": None}
            note = _RANGES_REMOVED_NOTE
        rows.append(replace(row, **values))
    return replace(recomputed, standings=rows, note=note)
