"""A course for `tourney serve`, the server as a process on loopback, and a client for it."""

import contextlib
import csv
import re
import subprocess
import sys
import threading
import time

import httpx

from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.links import format_links_csv
from orchestrator.services.server.setups import select_server_sandbox
from orchestrator.services.server.upload_check import process_upload
from orchestrator.web.server import create_server, open_listener

PENDING_STATUSES = ("queued", "checking", "storing")
TOURNAMENTS = """\
tournaments:
  final: {game: skittles, params: {players: 2, packet: 10, colors: 3}, repeats: 4}
"""
_PLAYER_SOURCE = """\
import threading
import time
from engines.skittles.player import Friend, Mouthful

class Player(Friend):
    def eat(self, request):
        {statement}
        count = max(self.hand)
        return Mouthful(self.hand.index(count), {mouthful_size})
"""


def create_player(statement="pass", mouthful_size="count"):
    """Return the source of a Skittles player that runs `statement` before each `eat` reply."""
    return _PLAYER_SOURCE.format(statement=statement, mouthful_size=mouthful_size).encode()


def write_server_course(directory, groups, settings="", tournaments=TOURNAMENTS, sandbox="native"):
    """Write a course with `groups` on its roster, and return the path of its file."""
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / "roster.csv").open("w") as file:
        rows = [[group, "Zzz Yyy", 9000 + index] for index, group in enumerate(groups)]
        csv.writer(file).writerows([["group", "name", "id"], *rows])
    path = directory / "tournaments.yaml"
    path.write_text(f"sandbox: {sandbox}\nroster: roster.csv\n{tournaments}{settings}\n")
    return path


def read_link_paths(course_path):
    """Return each link's URL path, by group or "staff"."""
    rows = csv.DictReader(format_links_csv(course_path, "http://host").splitlines())
    return {row["group"]: row["url"].removeprefix("http://host") for row in rows}


def wait_until(get_value, timeout_seconds=120):
    """Return the first true value of `get_value()`."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := get_value()):
        assert time.monotonic() < deadline, f"no true value within {timeout_seconds} s"
        time.sleep(0.1)
    return value


class ServerClient(httpx.Client):
    def __init__(self, base_url, course_path):
        super().__init__(base_url=base_url, timeout=60, trust_env=False)
        self.url, self.links = base_url, read_link_paths(course_path)

    def post_upload(self, group, content, filename="player.py", game="skittles", **options):
        parameters = {"game": game, "filename": filename}
        url = f"{self.links[group]}/uploads"
        return self.post(url, params=parameters, content=content, **options)

    def wait_for_verdict(self, group, upload_id):
        def find_verdict():
            report = self.get(f"{self.links[group]}/uploads/{upload_id}").raise_for_status().json()
            return report["status"] not in PENDING_STATUSES and report

        return wait_until(find_verdict)

    def submit_player(self, group, content, **options):
        response = self.post_upload(group, content, **options)
        assert response.status_code == 202, response.text
        return self.wait_for_verdict(group, response.json()["id"])

    def read_page(self, group, suffix=""):
        return self.get(self.links[group] + suffix).raise_for_status().text


@contextlib.contextmanager
def start_server(course_path, *options):
    """Yield the process and a client. The output is in server.log, beside `course_path`."""
    log_path = course_path.with_name("server.log")
    argv = [sys.executable, "-m", "orchestrator.cli", "serve", course_path, "--port", "0", *options]
    with log_path.open("w") as log, subprocess.Popen(argv, stdout=log, stderr=log) as process:

        def find_url():
            assert process.poll() is None, log_path.read_text()
            return re.search(r"Serving at (\S+)\n", log_path.read_text())

        try:
            with ServerClient(wait_until(find_url)[1], course_path) as client:
                client.get("/health").raise_for_status()
                yield process, client
        finally:
            process.terminate()


class ThreadedServer:
    """The web application alone, in this process. `check_uploads` stands in for its services."""

    def __init__(self, course_path):
        self.course_path, self.context = course_path, ServerContext(course_path)
        self._server, listener = create_server(self.context), open_listener("127.0.0.1", 0)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]])
        self._thread.start()
        self.port = listener.getsockname()[1]
        self.client = ServerClient(f"http://127.0.0.1:{self.port}", course_path)

    def check_uploads(self):
        backend = select_server_sandbox(self.context.course, "native").backend
        for upload in self.context.state.list_uploads(*PENDING_STATUSES):
            process_upload(self.context, backend, upload)

    def submit_player(self, group, content, **options):
        upload_id = self.client.post_upload(group, content, **options).json()["id"]
        self.check_uploads()
        return self.client.wait_for_verdict(group, upload_id)

    def read_active_source(self, group):
        path = self.context.course.submissions / "skittles" / group / "player.py"
        return path.read_bytes() if path.exists() else None

    def close(self):
        self.client.close()
        self._server.should_exit = True
        self._thread.join()
