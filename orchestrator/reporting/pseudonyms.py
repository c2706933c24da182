"""Replace group names in what students receive, and write the mapping for staff.

Whatever was sorted by the real names is sorted again, because that order would reveal them.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from orchestrator.model.presentation import Presentation
from orchestrator.model.results import CurveSeries, GameResult, GroupResult
from orchestrator.model.schedule import Entrant, Schedule
from orchestrator.model.stored_game import EncodedGame, GameProvenance
from orchestrator.reporting.csv_export import escape_formula, write_csv

PSEUDONYMS_FILE = "pseudonyms.csv"
_decode_result = msgspec.msgpack.Decoder(GameResult).decode
_decode_provenance = msgspec.msgpack.Decoder(GameProvenance).decode
_decode_curves = msgspec.msgpack.Decoder(list[CurveSeries]).decode


def write_pseudonyms_file(schedule: Schedule, output_directory: Path) -> list[Path]:
    """Write `pseudonyms.csv` if any group has a pseudonym, and return the written paths."""
    path, get_name = output_directory / PSEUDONYMS_FILE, schedule.presentation.get_public_name
    groups = [group for group in sorted(schedule.list_groups()) if get_name(group) != group]
    if not groups:
        path.unlink(missing_ok=True)
        return []
    rows = ([escape_formula(group), get_name(group)] for group in groups)
    write_csv(path, ["group", "pseudonym"], rows, is_private=True)
    return [path]


def rename_groups_in_warning(
    warning: str, presentation: Presentation, groups: Iterable[str]
) -> str:
    """Rename the fixed player that `describe_fixed_player_faults` names."""
    for group in groups:
        name = presentation.get_public_name(group)
        warning = warning.replace(f"player {group} failed", f"player {name} failed")
    return warning


def rename_groups_in_chart_data(data: dict[str, Any], presentation: Presentation) -> None:
    """Modify the result of `build_chart_data` in place."""
    tables = list(data["overall"])
    for configuration in data["configurations"]:
        tables += configuration["leaderboards"]
        for chart in configuration["game_charts"]:
            for key in chart.keys() & {"points", "curves"}:
                chart[key] = _rename_pairs(chart[key], presentation)
    for table in tables:
        positions: dict[float, int] = {}
        for row in table["rows"]:
            row["group"] = presentation.get_public_name(row["group"])
            positions.setdefault(row["mean"], len(positions))
        table["rows"].sort(key=lambda row: (positions[row["mean"]], row["group"]))
        table["absences"] = _rename_pairs(table["absences"], presentation)
        for matrix in filter(None, map(table.get, ["pair_matrix", "pair_records"])):
            _rename_matrix(matrix, presentation)


def _rename_matrix(matrix: dict[str, Any], presentation: Presentation) -> None:
    columns = _rename_pairs(((name, i) for i, name in enumerate(matrix["columns"])), presentation)
    matrix["columns"] = [name for name, _ in columns]
    matrix["rows"] = [
        (name, [cells[index] for _, index in columns])
        for name, cells in _rename_pairs(matrix["rows"], presentation)
    ]


def _rename_pairs(
    pairs: Iterable[tuple[str, Any]], presentation: Presentation
) -> list[tuple[str, Any]]:
    renamed_pairs = ((presentation.get_public_name(group), value) for group, value in pairs)
    return sorted(renamed_pairs, key=lambda pair: pair[0])


def rename_groups_in_game(game: EncodedGame, presentation: Presentation) -> EncodedGame:
    """Return `game` with public names. Its id no longer follows from its entrants."""
    get_name, encode = presentation.get_public_name, msgspec.msgpack.encode
    result, provenance = _decode_result(game.result), _decode_provenance(game.provenance)
    curves = _decode_curves(game.curves)
    items: list[GroupResult | CurveSeries] = [*result.group_results, *curves]
    for item in items:
        item.group = get_name(item.group)
    groups = tuple(map(get_name, provenance.scheduled_game.groups))
    provenance = replace(
        provenance,
        scheduled_game=replace(provenance.scheduled_game, groups=groups),
        entrants=[_rename_entrant(entrant, presentation) for entrant in provenance.entrants],
    )
    return replace(
        game, result=encode(result), provenance=encode(provenance), curves=encode(curves)
    )


def _rename_entrant(entrant: Entrant, presentation: Presentation) -> Entrant:
    """Mask the hashes too: with them, a game id would confirm a guess of the real name."""
    if (name := presentation.get_public_name(entrant.group)) == entrant.group:
        return entrant
    masked_hash = presentation.compute_keyed_hash(f"{entrant.group}/{entrant.submission}").hex()
    return replace(entrant, group=name, submission=masked_hash, runtime="", harness="")
