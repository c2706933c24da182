"""Reopens a published tournament, after archiving what was published."""

import itertools
import re
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from orchestrator.model.publication import ArchivedPublication
from orchestrator.model.schedule import Schedule
from orchestrator.reporting.csv_export import write_csv_files
from orchestrator.storage.store import Store

ARCHIVE_DIRECTORY = "archive"
_MAX_NAME_LENGTH = 50  # at 4 bytes per character, this stays within a file name's 255 bytes


def reopen_tournament(store: Store, published_schedule: Schedule, name: str) -> ArchivedPublication:
    """Export the tournament's CSV rows, move its publication to the archive, and unfreeze it."""
    schedule = replace(
        published_schedule,
        configurations=[c for c in published_schedule.configurations if c.tournament == name],
        participation={name: published_schedule.get_participation()[name]},
    )
    directory = _create_archive_directory(store.directory, name)
    write_csv_files(store, schedule, directory)  # still frozen, so this has the published rows
    archived_publication = ArchivedPublication(
        tournament=name,
        publication=store.read_publications()[name],
        schedule=schedule,
        reopened_at=datetime.now(UTC),
        directory=str(directory.relative_to(store.directory)),
    )
    store.archive_publication(archived_publication)
    return archived_publication


def _create_archive_directory(results_directory: Path, tournament_name: str) -> Path:
    """Create archive/NAME-N with the lowest unused N, so that no export is overwritten."""
    stem = re.sub(r"[^\w-]", "_", tournament_name)[:_MAX_NAME_LENGTH]
    paths = (results_directory / ARCHIVE_DIRECTORY / f"{stem}-{n}" for n in itertools.count(1))
    directory = next(path for path in paths if not path.exists())
    directory.mkdir(parents=True)
    return directory
