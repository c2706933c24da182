"""Uploads a submission through a group's link, and waits for its check."""

import gzip
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests

from orchestrator.errors import RunError, UserError
from orchestrator.model.server import PENDING_STATUSES, Audience, UploadReport
from orchestrator.submissions.loader import pack_tar, read_submission_files

_REQUEST_TIMEOUT_SECONDS = 60
_POLL_INTERVAL_SECONDS = 0.3
_MAX_OUTAGE_SECONDS = 120


def submit_upload(
    url: str, game: str, path: Path, on_progress: Callable[[UploadReport], None]
) -> UploadReport:
    """Return the finished check's report. Raise `UserError` if the upload is rejected."""
    link = _parse_link(url)
    filename, content = _read_upload(path)
    with requests.Session() as session:
        parameters = {"game": game, "filename": filename}
        headers = {"Content-Type": "application/octet-stream"}
        report = _request_report(
            session, "POST", f"{link}/uploads", params=parameters, data=content, headers=headers
        )
        contact_time = time.monotonic()
        while report.status in PENDING_STATUSES:
            on_progress(report)
            time.sleep(_POLL_INTERVAL_SECONDS)
            try:
                report = _request_report(session, "GET", f"{link}/uploads/{report.id}")
                contact_time = time.monotonic()
            except RunError as error:  # the server may be restarting
                if time.monotonic() - contact_time > _MAX_OUTAGE_SECONDS:
                    raise RunError(f"{error}. The upload is saved: see your page.") from None
    return report


def _parse_link(url: str) -> str:
    error = UserError(f"URL must be your group's link, like https://HOST/{Audience.GROUP}/TOKEN")
    try:
        parts = urlsplit(url.strip().strip("<>"))
    except ValueError:
        raise error from None
    path = parts.path.rstrip("/")
    if parts.scheme not in ("http", "https") or path.split("/")[-2:-1] != [Audience.GROUP]:
        raise error
    return f"{parts.scheme}://{parts.netloc}{path}"


def _read_upload(path: Path) -> tuple[str, bytes]:
    """Return a file's name and content, or a directory as an archive without its ignored files."""
    if path.is_dir():
        archive = gzip.compress(pack_tar(read_submission_files(path)), compresslevel=3)
        return f"{path.resolve().name.lstrip('.') or 'submission'}.tar.gz", archive
    try:
        return path.name, path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def _request_report(
    session: requests.Session, method: str, url: str, **options: Any
) -> UploadReport:
    """Send a request. No error message contains `url`, which is secret."""
    host = urlsplit(url).netloc
    try:
        response = session.request(
            method, url, timeout=_REQUEST_TIMEOUT_SECONDS, allow_redirects=False, **options
        )
    except requests.RequestException as error:
        raise RunError(f"cannot reach the server at {host}: {type(error).__name__}") from None
    status = response.status_code
    try:
        if status in (HTTPStatus.OK, HTTPStatus.ACCEPTED):
            return msgspec.json.decode(response.content, type=UploadReport)
        message = str(msgspec.json.decode(response.content, type=dict[str, Any])["detail"])
    except (KeyError, msgspec.DecodeError):  # a proxy's reply
        message = f"{host} replied with HTTP status {status} ({response.reason})"
    if status < HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.INSUFFICIENT_STORAGE:
        raise UserError(f"the upload was rejected: {message}")
    raise RunError(message)
