import socket
import threading
import time
from datetime import UTC, datetime

import pytest

from orchestrator.model.server import UploadStatus
from orchestrator.services.server import check_service, uploads
from tests.harness.server import create_player, wait_until, write_server_course

PLAYER = create_player()


def set_deadline(server, timestamp, settings=""):
    deadline = datetime.fromtimestamp(timestamp, UTC).strftime("%Y-%m-%d %H:%M:%SZ")
    settings = f"deadline: {deadline}\n{settings}"
    write_server_course(server.course_path.parent, ["g1", "g2", "g3"], settings)


def open_upload(server, byte_count):
    """Send the headers of an upload, and return the connection."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    target = f"{server.client.links['g1']}/uploads?game=skittles&filename=player.py"
    head = f"POST {target} HTTP/1.1\r\nHost: x\r\nContent-Length: {byte_count}\r\n\r\n"
    connection.sendall(head.encode())
    return connection


def read_status(connection):
    return int(connection.recv(4096).split()[1])


def test_failed_upload_replaces_nothing_and_uses_no_quota(server, monkeypatch, subtests):
    monkeypatch.setattr(uploads, "MAX_DAILY_VERSIONS", 2)
    assert server.submit_player("g1", PLAYER)["was_activated"]
    for source, expected_text in [
        (b"def (", "syntax"),
        (create_player("1 / 0"), "zerodivisionerror"),
        (create_player(mouthful_size="10**6"), "illegal"),
        (create_player("assert self.params.packet != 10"), "assertionerror"),  # not in a brief game
    ]:
        with subtests.test(expected_text):
            report = server.submit_player("g1", source)
            assert report["status"] == "failed"
            assert expected_text in (report["message"] + report["log"]).lower()
            assert server.read_active_source("g1") == PLAYER
    assert server.submit_player("g1", PLAYER + b"#")["version"] == 2
    assert server.client.post_upload("g1", PLAYER).status_code == 429
    server.client.post(f"{server.client.links['g1']}/versions/skittles/1/activate")
    assert server.read_active_source("g1") == PLAYER


def test_deadline_applies_to_start_of_upload_and_allows_practice(server):
    client, deadline = server.client, int(time.time()) + 2
    set_deadline(server, deadline)
    with open_upload(server, len(PLAYER)) as connection:
        connection.sendall(PLAYER[:10])
        wait_until(lambda: time.time() > deadline)
        connection.sendall(PLAYER[10:])
        assert read_status(connection) == 202
    report = server.submit_player("g1", PLAYER + b"# late")
    assert (report["version"], report["was_activated"]) == (2, False)
    assert server.read_active_source("g1") == PLAYER
    activation_url = f"{client.links['g1']}/versions/skittles/2/activate"
    assert client.post(activation_url).status_code == 409
    query = {"game": "skittles", "opponent": "house", "version": 2}
    assert client.post(f"{client.links['g1']}/games", params=query).status_code == 204

    set_deadline(server, deadline, "overrides: {g1: {deadline: 2999-01-01}}")
    assert client.post(activation_url).status_code == 204
    assert server.read_active_source("g1") == PLAYER + b"# late"


def test_oversized_slow_and_frequent_uploads_are_rejected_before_their_body(server, monkeypatch):
    monkeypatch.setattr(uploads, "GRACE_SECONDS", 0.01)
    with open_upload(server, uploads.MAX_UPLOAD_BYTES + 1) as connection:
        assert read_status(connection) == 413
    for expected_status in [408] * uploads.MAX_UPLOADS_PER_MINUTE + [429]:
        with open_upload(server, 100) as connection:
            connection.sendall(b"x")
            assert read_status(connection) == expected_status
    monkeypatch.undo()
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 10)
    assert server.client.post_upload("g2", iter([b"x" * 11])).status_code == 413  # chunked
    for filename in "../a.py", "", "a\n.py", "a" * 300:
        assert server.client.post_upload("g2", b"x", filename).status_code == 400
    assert not list(server.context.uploads_directory.iterdir())


def test_pages_show_queue_position(server):
    for group in "g1", "g2":
        server.client.post_upload(group, PLAYER)
    assert "Number 2 in the queue" in server.client.read_page("g2")
    assert server.client.read_page("staff").count(">Queued<") == 2


def test_server_error_ends_check_and_keeps_upload(server):
    upload_id = server.client.post_upload("g1", PLAYER).json()["id"]
    upload = server.context.state.find_upload(upload_id)
    for _ in range(check_service.MAX_ATTEMPTS):
        check_service.record_check_error(server.context, upload)
    assert server.client.wait_for_verdict("g1", upload_id)["status"] == "error"
    assert server.submit_player("g1", PLAYER + b"# newer")["was_activated"]
    server.client.post(f"{server.client.links['g1']}/uploads/{upload_id}/retry").raise_for_status()
    server.check_uploads()
    assert server.client.wait_for_verdict("g1", upload_id)["status"] == "passed"
    assert server.read_active_source("g1") == PLAYER + b"# newer"


def test_interrupted_activation_resumes_without_second_version(server, monkeypatch):
    upload_id = server.client.post_upload("g1", PLAYER).json()["id"]
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(type(server.context.get_history("skittles", "g1")), "activate_version", None)
        server.check_uploads()
    assert server.context.state.find_upload(upload_id).status == UploadStatus.STORING
    server.check_uploads()
    assert server.client.wait_for_verdict("g1", upload_id)["version"] == 1
    assert server.read_active_source("g1") == PLAYER


def test_slow_checks_do_not_block_queue(server, monkeypatch):
    started_groups, is_released = [], threading.Event()
    service = check_service.CheckService(server.context, "native")
    monkeypatch.setattr(service, "_concurrency", 1)
    monkeypatch.setattr(
        service, "_check_upload", lambda u: (started_groups.append(u.group), is_released.wait(60))
    )
    for group in "g1", "g1", "g2":
        server.client.post_upload(group, PLAYER)
    service.start_checks()
    assert wait_until(lambda: started_groups) == ["g1"]
    monkeypatch.setattr(check_service, "SLOW_CHECK_SECONDS", 0)
    service.start_checks()
    assert wait_until(lambda: started_groups[1:]) == ["g2"]
    is_released.set()


def test_invalid_course_edit_keeps_server_running(server):
    server.course_path.write_text("tournaments: [")
    assert server.client.post_upload("g1", PLAYER).status_code == 202
    assert "The last valid course stays in effect" in server.client.read_page("staff")
