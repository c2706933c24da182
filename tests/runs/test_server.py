"""`tourney serve` as a process: in a browser, killed, and on a full disk."""

import contextlib
import csv
import os
import random
import re

import pytest

from tests.harness.fault_injection import mount_small_disk
from tests.harness.kill_trials import run_kill_trials
from tests.harness.server import ThreadedServer, create_player, start_server, write_server_course

MARKUP = "<img src=x onerror=alert(1)>{{7*7}}"


def upload_file(page, source, expected_text, name="player.py"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": source})
    page.wait_for_selector(f"#verdict:has-text('{expected_text}')")


def assert_fits_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not page.locator("img").count()


def test_serve_whole_flow_in_browser(tmp_path, chromium, cli):
    course_path = write_server_course(tmp_path, ["g1", "g2", MARKUP], "seed: graded")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/player.py").write_bytes(create_player(mouthful_size="1"))
    page, errors = chromium.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("console", lambda message: errors.append(message.text))
    with start_server(course_path, "--workers", "1") as (process, client):
        output = cli("links", course_path, "--base-url", client.url).stdout
        urls = {row["group"]: row["url"] for row in csv.DictReader(output.splitlines())}
        assert "is now active" in cli("submit", urls["g2"], "skittles", tmp_path / "mine").stdout

        page.goto(urls["g1"])
        upload_file(page, create_player(f"raise ValueError({MARKUP!r})"), "Failed", f"{MARKUP}.py")
        assert f"ValueError: {MARKUP}" in page.inner_text("#verdict")
        upload_file(page, create_player(), "version 1. It is active")
        assert_fits_phone(page)
        upload_file(page, create_player("print('second')"), "version 2. It is active")
        page.click("text=Make active")
        page.wait_for_selector("#versions li:has-text('Version 1') .pill:has-text('Active')")
        page.select_option("#version", "2")
        page.select_option("#opponent", "g2")
        page.click("button:text-is('Play')")
        page.wait_for_selector("#ranks:has-text('1 of 2')")
        page.wait_for_selector("#board-games li:has-text('Version 1')")
        assert_fits_phone(page)
        page.click("#requested-games li:has-text('Version 2') >> text=Log")
        assert "second" in page.inner_text("pre")
        page.click("text=Watch the replay")
        page.wait_for_selector("body[data-ready]", state="attached")

        page.goto(urls["staff"])
        assert MARKUP in page.inner_text("#submissions")
        assert_fits_phone(page)
        page.click("text=Freeze the board")
        page.wait_for_selector("text=Unfreeze the board")
        page.once("dialog", lambda dialog: dialog.accept())
        page.select_option("#group", "g2")
        page.click("button:text-is('Revoke')")
        assert client.get(page.inner_text("#new-link code")).status_code == 200
        stderr = cli("submit", urls["g2"], "skittles", tmp_path / "mine", status=2).stderr
        assert "revoked" in stderr
        page.click("text=Project the board")
        page.wait_for_selector("text=Frozen since")
        assert page.locator(".standings .name").all_inner_texts() == ["g1", "g2"]
        assert_fits_phone(page)
        page.close()

        assert "g1" in cli("run", course_path, "--workers", "1").stdout
        assert "Version 1" in client.read_page("g1")
    assert (process.returncode, errors) == (0, [])
    assert not re.search("[0-9a-f]{32}", stderr + (tmp_path / "server.log").read_text())
    with (tmp_path / "results/games.csv").open() as file:
        graded_ids = set(re.findall(r"\bg[0-9a-f]{20}\b", file.read()))
    practice_bytes = b"".join(p.read_bytes() for p in tmp_path.glob("server-state/games.sqlite*"))
    assert graded_ids and not any(game_id.encode() in practice_bytes for game_id in graded_ids)


def test_serve_keeps_acknowledged_uploads_after_sigkill(tmp_path):
    ((_, upload_count),) = run_kill_trials(tmp_path, 2, random.Random(1), "--workers", "0")
    assert upload_count


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a file system requires root")
def test_serve_rejects_upload_on_full_disk_and_keeps_active_version(tmp_path, monkeypatch):
    directory = tmp_path / "disk"
    with (
        mount_small_disk(directory),
        contextlib.closing(ThreadedServer(write_server_course(directory, ["g1"]))) as server,
    ):
        assert server.client.post_upload("g1", create_player()).status_code == 507  # the reserve
        # Without a reserve, the writes themselves fail.
        monkeypatch.setattr(server.context, "get_free_bytes", lambda: 1 << 40)
        assert server.submit_player("g1", create_player())["was_activated"]
        server.client.read_page("g1")
        with contextlib.suppress(OSError):
            (directory / "filler").write_bytes(bytes(32 << 20))
        response = server.client.post_upload("g1", create_player("x = 1"))
        assert (response.status_code, "disk is full" in response.text) == (507, True)
        assert server.read_active_source("g1") == create_player()
        assert "It is active" in server.client.read_page("g1")
        (directory / "filler").unlink()
        assert server.submit_player("g1", create_player("x = 2"))["version"] == 2
