"""`tourney import`: imports a bulk download, and prints what changed."""

import os
from collections.abc import Iterable
from pathlib import Path

from more_itertools import constrained_batches

from orchestrator.config.course import load_course
from orchestrator.console import print_result
from orchestrator.errors import UserError
from orchestrator.formatting import format_single_line
from orchestrator.lms.download import Unmatched
from orchestrator.services.download_import import ImportOptions, import_download

_LINE_LENGTH = 100


def run_import(course_path: Path, game: str, path: Path, options: ImportOptions) -> None:
    result = import_download(load_course(course_path), game, path, options)
    _print_section("New", _join_names(result.new_groups), len(result.new_groups))
    _print_section(
        "Changed",
        [
            f"{group}: the replaced version is {os.path.relpath(old_path)}" if old_path else group
            for group, old_path in result.changed_groups.items()
        ],
    )
    _print_section("Renamed", [f"{group}: {old} to {new}" for group, old, new in result.renames])
    _print_section("Late", [f"{group}: {text}" for group, text in result.late_groups.items()])
    _print_section(
        "Missing",
        [
            group + ": its earlier submission stays active" * is_active
            for group, is_active in result.missing_groups.items()
        ],
    )
    _print_section("Superseded", _format_items(result.superseded))
    _print_section("Rejected", _format_items(result.rejected))
    _print_section("Unmatched", _format_items(result.unmatched))
    counts = {
        "new": len(result.new_groups),
        "changed": len(result.changed_groups),
        "unchanged": len(result.unchanged_groups),
    }
    if not any(counts.values()):
        raise UserError(f"no entry of {path} (format: {result.format_name}) was imported")
    summary = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
    directory = os.path.relpath(result.game_directory)
    print_result(f"Imported {path} (format: {result.format_name}) into {directory}: {summary}")


def _format_items(items: Iterable[Unmatched]) -> list[str]:
    return [f"{item.label}: {item.reason}" for item in items]


def _join_names(names: Iterable[str]) -> list[str]:
    """Join `names` into lines, without splitting a name that contains spaces."""
    batches = constrained_batches(
        names, _LINE_LENGTH - 2, get_len=lambda n: len(n) + 2, strict=False
    )
    return [", ".join(batch) for batch in batches]


def _print_section(title: str, lines: list[str], item_count: int | None = None) -> None:
    if lines:
        print_result(f"{title} ({item_count or len(lines)})")
        print_result("".join(f"  {format_single_line(line)}\n" for line in lines))
