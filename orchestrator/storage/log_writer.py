"""Inserts seat logs, within a quota per submission."""

import sqlite3

from msgspec.structs import replace

from orchestrator.model.results import SeatLog
from orchestrator.storage.encoding import pack_value
from sandbox.seat_status import SeatStatus

LOG_BYTES_PER_SUBMISSION = 64 << 20
_SUBMISSION_LOGS = "FROM logs WHERE owner = ? AND submission = ?"


class LogWriter:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._used_bytes: dict[tuple[str, str], float] = {}  # by group and submission

    def add_log(self, game_id: str, submission: str, log: SeatLog) -> None:
        """Insert `log` in the current transaction.

        Over the quota, a log without a fault is dropped. A fault's log evicts logs without a
        fault, and if none is left, it is stored with its message but without its text.
        """
        execute, key = self._connection.execute, (log.group, submission)
        if key not in self._used_bytes:
            [self._used_bytes[key]] = execute(
                f"SELECT total(size) {_SUBMISSION_LOGS}", key
            ).fetchone()
        size = len(log.text.encode())
        while size and self._used_bytes[key] + size > LOG_BYTES_PER_SUBMISSION:
            if log.kind == SeatStatus.OK:
                return
            query = f"SELECT rowid, size {_SUBMISSION_LOGS} AND kind = 'ok' LIMIT 1"
            if evictable := execute(query, key).fetchone():
                rowid, evicted_size = evictable
                execute("DELETE FROM logs WHERE rowid = ?", [rowid])
                self._used_bytes[key] -= evicted_size
            else:
                size, log = 0, replace(log, text="")
        cursor = execute(
            "INSERT OR IGNORE INTO logs VALUES (?, ?, ?, ?, ?, ?, ?)",
            [*key, log.kind, game_id, log.role, size, pack_value(log)],
        )
        self._used_bytes[key] += cursor.rowcount * size
