"""Write `groups/GROUP/`: a group's results, faults, logs and records, and no other group's logs."""

import re
import shutil
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from orchestrator.errors import UserError
from orchestrator.model.hashing import hash_value
from orchestrator.model.presentation import Presentation
from orchestrator.model.schedule import Schedule
from orchestrator.ranking.standing_rows import OVERALL
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.ranking.statistics import MIN_DEALS
from orchestrator.reporting.group_reports import (
    GroupReport,
    LogGroup,
    build_group_reports,
    group_identical_logs,
)
from orchestrator.reporting.html_renderer import ASSETS_DIRECTORY, render_page
from orchestrator.reporting.pseudonyms import rename_groups_in_game
from orchestrator.reporting.replay_page import render_stored_replay
from orchestrator.storage.export import export_games
from orchestrator.storage.store import STORE_FILE, Store
from sandbox.seat_status import SeatStatus

GROUPS_DIRECTORY = "groups"
MAX_REPLAYS_PER_STATUS = 3
_INDEX_FILE = "index.html"
_OUTPUT_FILE = "output.html"
_REPLAYS_DIRECTORY = "replays"
_MAX_NAME_BYTES = 200
_STYLESHEETS = [ASSETS_DIRECTORY / "report.css", ASSETS_DIRECTORY / "group.css"]


def write_group_pages(
    store: Store, schedule: Schedule, aggregators: Sequence[ResultAggregator]
) -> list[Path]:
    """Replace all published group directories, and return their paths."""
    reports = build_group_reports(store, schedule, aggregators)
    for store_path in (store.directory / GROUPS_DIRECTORY).glob(f"*/{STORE_FILE}"):
        _remove_generated_files(store_path.parent)
    return [
        _write_group_directory(store, group, report, schedule.presentation)
        for group, report in reports.items()
    ]


def escape_directory_name(group: str) -> str:
    """Percent-encode the characters of `group` that would hide a directory or escape from it."""
    name = re.sub(r"^\.|[%/\\\x00-\x1f\x7f]", lambda match: f"%{ord(match[0]):02X}", group)
    if 0 < len(name.encode()) <= _MAX_NAME_BYTES:
        return name
    return f"{name[:40]}%-{hash_value(group)}"


def _remove_generated_files(directory: Path) -> None:
    """Remove the files of `_write_group_directory`. Keep any that staff added, such as a grade."""
    names = [_INDEX_FILE, _OUTPUT_FILE, f"{STORE_FILE}-wal", f"{STORE_FILE}-shm", STORE_FILE]
    for path in [*directory.glob(f"{_REPLAYS_DIRECTORY}/g*.html"), *map(directory.joinpath, names)]:
        path.unlink(missing_ok=True)
    for path in directory / _REPLAYS_DIRECTORY, directory:
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def _write_group_directory(
    store: Store, group: str, report: GroupReport, presentation: Presentation
) -> Path:
    directory = store.directory / GROUPS_DIRECTORY / escape_directory_name(group)
    logs = [(game_id, log) for game_id, log in store.iter_logs(group) if game_id in report.games]
    own_presentation = replace(presentation, viewer=group)
    rename_groups = partial(rename_groups_in_game, presentation=own_presentation)
    export_games(
        store, directory, report.games, logs, rename_groups if presentation.has_pseudonyms else None
    )

    fault_logs = group_identical_logs((report.games[game_id], log) for game_id, log in logs)
    output_logs = fault_logs.pop(SeatStatus.OK, [])
    context = {
        "group": group,
        "public_name": presentation.get_public_name(group),
        "course_title": presentation.title,
        "report": report,
        "fault_logs": fault_logs,
        "output_logs": output_logs,
        "replay_ids": _write_replays(
            store, directory / _REPLAYS_DIRECTORY, fault_logs.values(), own_presentation
        ),
        "overall_name": OVERALL,
        "min_deals": MIN_DEALS,
    }
    (directory / _INDEX_FILE).write_text(render_page("group.html", context, _STYLESHEETS), "utf-8")
    if output_logs:
        output_page = render_page("output.html", context, _STYLESHEETS)
        (directory / _OUTPUT_FILE).write_text(output_page, "utf-8")
    # A new store is readable only by its owner, to protect the seed. This one has no seed.
    shutil.copymode(directory / _INDEX_FILE, directory / STORE_FILE)
    return directory


def _write_replays(
    store: Store,
    output_directory: Path,
    fault_logs: Iterable[list[LogGroup]],
    presentation: Presentation,
) -> set[str]:
    """Write a replay for the most frequent logs of each fault status, and return the game ids."""
    game_ids = {
        log_group[0][0].id
        for log_groups in fault_logs
        for log_group in log_groups[:MAX_REPLAYS_PER_STATUS]
    }
    written_ids = set()
    for game_id in game_ids:
        try:
            page = render_stored_replay(store, game_id, presentation)
        except UserError:  # the game's version has changed; `tourney replay` reports that
            continue
        output_directory.mkdir(exist_ok=True)
        (output_directory / f"{game_id}.html").write_text(page, "utf-8")
        written_ids.add(game_id)
    return written_ids
