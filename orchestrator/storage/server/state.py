"""The server's durable state: its secret, links, uploads and requests for games."""

import secrets
import time
from pathlib import Path
from typing import Any

from orchestrator.model.server import (
    PENDING_STATUSES,
    Audience,
    GameDetails,
    Link,
    PracticeRequest,
    Upload,
    UploadStatus,
)
from orchestrator.storage.encoding import pack_value, unpack_value
from orchestrator.storage.server.database import Database

STATE_FILE = "state.sqlite"
_TOKEN_BYTES = 16


class ServerState(Database):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory / STATE_FILE, "state.sql", is_durable=True)

    def get_secret(self, name: str) -> str:
        """Return the random secret called `name`, which is created on first use."""
        if self.find_setting(name) is None:
            secret = secrets.token_hex(_TOKEN_BYTES)
            self.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", name, secret)
        return str(self.find_setting(name))

    def find_setting(self, name: str) -> str | None:
        value: str | None = self.select_value("SELECT value FROM settings WHERE name = ?", name)
        return value

    def write_setting(self, name: str, value: str) -> None:
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def get_link(self, audience: Audience, group: str = "") -> Link:
        """Return the current link, which is created on first use."""
        query = 'SELECT * FROM links WHERE audience = ? AND "group" = ?'
        while not (links := self.select_records(Link, query, audience, group)):
            token = secrets.token_hex(_TOKEN_BYTES)
            self.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", token, audience, group)
        return links[0]

    def find_link(self, token: str) -> Link | None:
        links = self.select_records(Link, "SELECT * FROM links WHERE token = ?", token)
        return links[0] if links else None

    def delete_link(self, audience: Audience, group: str) -> None:
        self.execute('DELETE FROM links WHERE audience = ? AND "group" = ?', audience, group)

    def add_upload(self, **columns: Any) -> int:
        """Insert a queued upload, and return its id."""
        columns["status"] = UploadStatus.QUEUED
        names, placeholders = '", "'.join(columns), ", ".join("?" * len(columns))
        statement = f'INSERT INTO uploads ("{names}") VALUES ({placeholders})'
        return self.execute(statement, *columns.values()).lastrowid or 0

    def update_upload(self, upload_id: int, **columns: Any) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.execute(f"UPDATE uploads SET {assignments} WHERE id = ?", *columns.values(), upload_id)

    def find_upload(self, upload_id: int) -> Upload | None:
        uploads = self.select_records(Upload, "SELECT * FROM uploads WHERE id = ?", upload_id)
        return uploads[0] if uploads else None

    def list_group_uploads(self, game: str, group: str) -> list[Upload]:
        """Return the newest upload first."""
        query = 'SELECT * FROM uploads WHERE "group" = ? AND game = ? ORDER BY id DESC'
        return self.select_records(Upload, query, group, game)

    def list_uploads(self, *statuses: UploadStatus) -> list[Upload]:
        """Return the oldest upload first."""
        placeholders = ", ".join("?" * len(statuses))
        query = f"SELECT * FROM uploads WHERE status IN ({placeholders}) ORDER BY id"
        return self.select_records(Upload, query, *statuses)

    def list_pending_uploads(self) -> list[Upload]:
        query = "SELECT * FROM uploads WHERE status IN (?, ?, ?) ORDER BY id"
        return self.select_records(Upload, query, *PENDING_STATUSES)

    def count_pending_uploads(self, before_id: int | None = None) -> int:
        query = "SELECT count(*) FROM uploads WHERE status IN (?, ?, ?) AND coalesce(id < ?, 1)"
        return int(self.select_value(query, *PENDING_STATUSES, before_id))

    def has_urgent_uploads(self, max_age_seconds: float) -> bool:
        """Return whether a pending upload is recent, or its group waits for others' checks."""
        query = """
            SELECT 1 FROM uploads WHERE status IN (?, ?, ?)
            GROUP BY "group" HAVING min(began_at) > ? OR sum(status != ? OR attempt_count) = 0
        """
        start_time = time.time() - max_age_seconds
        return bool(self.select_value(query, *PENDING_STATUSES, start_time, UploadStatus.QUEUED))

    def write_check_game(self, upload_id: int, details: GameDetails) -> None:
        statement = "INSERT OR REPLACE INTO check_games VALUES (?, ?)"
        self.execute(statement, upload_id, pack_value(details))

    def find_check_game(self, upload_id: int) -> GameDetails | None:
        blob = self.select_value("SELECT details FROM check_games WHERE upload_id = ?", upload_id)
        return unpack_value(blob, GameDetails) if blob else None

    def delete_check_game(self, upload_id: int) -> None:
        self.execute("DELETE FROM check_games WHERE upload_id = ?", upload_id)

    def add_practice_request(
        self, game: str, group: str, version: int | None, role: str, opponent: str
    ) -> None:
        """Insert a pending request, and delete the group's failed ones."""
        self.execute(
            'DELETE FROM practice_requests WHERE "group" = ? AND error_message IS NOT NULL', group
        )
        statement = "INSERT INTO practice_requests VALUES (NULL, ?, ?, ?, ?, ?, NULL)"
        self.execute(statement, game, group, version, role, opponent)

    def list_practice_requests(self) -> list[PracticeRequest]:
        return self.select_records(PracticeRequest, "SELECT * FROM practice_requests ORDER BY id")

    def finish_practice_request(self, request_id: int, error_message: str | None = None) -> None:
        if error_message is None:
            self.execute("DELETE FROM practice_requests WHERE id = ?", request_id)
        else:
            statement = "UPDATE practice_requests SET error_message = ? WHERE id = ?"
            self.execute(statement, error_message, request_id)
