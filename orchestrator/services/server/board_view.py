"""The boards as a viewer may see them: frozen or live, and under public names."""

import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.model.server import Board, BoardTable
from orchestrator.services.server.context import BOARD_SNAPSHOT, ServerContext, is_public

_FREEZE_SETTING = "frozen boards"


class BoardSet(Struct, frozen=True):
    boards: list[Board]
    unranked_reasons: dict[str, dict[str, str]]  # by tournament, and group without a row
    frozen_at: float | None = None


def _read_live_boards(context: ServerContext) -> BoardSet:
    """Read the boards, without the rows of versions that are no longer active."""
    stored_boards = context.games.find_snapshot(BOARD_SNAPSHOT, dict[str, Board]) or {}
    active_submissions, board_set = context.read_active_submissions(), BoardSet([], {})
    for tournament in filter(is_public, context.course.tournaments):
        board = stored_boards.get(tournament.name) or Board(tournament.name, tournament.game.name)
        active = active_submissions.get(board.game, {})
        current_groups = {g for g in active if active[g].submission == board.submissions.get(g)}
        tables = [
            replace(table, rows=[row for row in table.rows if row.group in current_groups])
            for table in board.tables
        ]
        reasons = {}
        for group in active.keys() - {row.group for table in tables for row in table.rows}:
            if tournament.groups is None or group in tournament.groups:
                is_slow = group in current_groups and group in board.slow_groups
                reason = "Slow: ranked once its games catch up" if is_slow else "Awaiting games"
                reasons[group] = reason if active[group].submission else "Invalid submission"
        board_set.boards.append(replace(board, tables=[table for table in tables if table.rows]))
        board_set.unranked_reasons[board.tournament] = reasons
    return board_set


def find_frozen_boards(context: ServerContext) -> BoardSet | None:
    text = context.state.find_setting(_FREEZE_SETTING)
    return msgspec.json.decode(text, type=BoardSet) if text else None


def set_board_frozen(context: ServerContext, is_frozen: bool) -> None:
    """Freeze what the class sees. Games continue, and staff see their results."""
    if not is_frozen:
        context.state.write_setting(_FREEZE_SETTING, "")
    elif find_frozen_boards(context) is None:
        board_set = replace(_read_live_boards(context), frozen_at=time.time())
        context.state.write_setting(_FREEZE_SETTING, msgspec.json.encode(board_set).decode())


def read_staff_boards(context: ServerContext) -> BoardSet:
    return _read_live_boards(context)


def read_public_boards(context: ServerContext, viewer: str | None = None) -> BoardSet:
    """Return the boards with no private name, hash or error message."""
    view, board_set = context.get_view(), find_frozen_boards(context) or _read_live_boards(context)

    def rename_groups(table: BoardTable) -> BoardTable:
        rows = [replace(row, group=view.get_public_name(row.group, viewer)) for row in table.rows]
        # Tied rows are in the order of their real names, which would reveal pseudonyms.
        sign = 1 if table.is_lower_better else -1
        return replace(table, rows=sorted(rows, key=lambda row: (sign * row.mean, row.group)))

    boards = [
        replace(
            board,
            tables=list(map(rename_groups, board.tables)),
            submissions={},
            slow_groups=[],
            error_message="",
        )
        for board in board_set.boards
    ]
    reasons = {
        tournament: {view.get_public_name(group, viewer): text for group, text in texts.items()}
        for tournament, texts in board_set.unranked_reasons.items()
    }
    return BoardSet(boards, reasons, board_set.frozen_at)
