"""Kills the server at random moments during uploads, and verifies what was acknowledged."""

import contextlib
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil

from orchestrator.storage.server.state import ServerState
from orchestrator.submissions.history import SubmissionHistory
from tests.harness.server import create_player, start_server, wait_until, write_server_course

GROUPS = ["g1", "g2", "g3"]
_MAX_UPLOADS_PER_TRIAL = 3  # by each group
_MAX_TRIALS_PER_COURSE = 15  # so that no group reaches its daily quota


def _send_uploads(client, group, serial_numbers, delays):
    """Return (group, upload id, source) of each acknowledged upload."""
    acknowledged = []
    with contextlib.suppress(httpx.TransportError):
        while len(acknowledged) < len(delays):
            time.sleep(0.05 + delays[len(acknowledged)])
            source = create_player(f"serial_number = {next(serial_numbers)}")
            response = client.post_upload(group, source)
            assert response.status_code in (202, 429), response.text
            if response.status_code == 202:
                acknowledged.append((group, response.json()["id"], source))
    return acknowledged


def _run_trial(course_path, options, rng, serial_numbers):
    with start_server(course_path, *options) as (process, client), ThreadPoolExecutor() as threads:
        futures = []
        for group in GROUPS:
            delays = [rng.uniform(0, 0.6) for _ in range(_MAX_UPLOADS_PER_TRIAL)]
            futures.append(threads.submit(_send_uploads, client, group, serial_numbers, delays))
        children = psutil.Process(process.pid).children()
        _wait_for_random_moment(ServerState(course_path.with_name("server-state")), rng)
        process.kill()
        if rng.random() < 0.5:  # as systemd would; otherwise they must notice by themselves
            for child in children:
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.kill()
        wait_until(lambda: not any(map(_is_running, children)))
        return [upload for future in futures for upload in future.result()]


def _wait_for_random_moment(state, rng):
    """Wait until an upload is in a random phase. A uniform delay would miss the short ones."""
    status, max_delay = rng.choice([("queued", 1), ("checking", 1), *[("storing", 0.02)] * 2])
    deadline = time.monotonic() + 10
    interrupted_uploads = set(state.list_uploads(status))  # the previous trial left these
    while (
        interrupted_uploads.issuperset(state.list_uploads(status)) and time.monotonic() < deadline
    ):
        time.sleep(0.003)
    time.sleep(rng.uniform(0, max_delay))


def _is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _verify_uploads(course_path, acknowledged):
    with start_server(course_path, "--workers", "0") as (_, client):
        reports = [
            client.wait_for_verdict(group, upload_id) for group, upload_id, _ in acknowledged
        ]
        # An upload may be committed without its acknowledgement arriving.
        wait_until(lambda: '">0</b> <small class="muted">uploads' in client.read_page("staff"))
    for group in GROUPS:
        history = SubmissionHistory(course_path.with_name("submissions"), "skittles", group)
        sources = {
            version.number: (history.get_version_path(version) / "player.py").read_bytes()
            for version in history.list_versions()
        }
        assert len(set(sources.values())) == len(sources), "an upload was stored twice"
        for (uploader, _, source), report in zip(acknowledged, reports, strict=True):
            if uploader == group:
                assert report["status"] == "passed", report
                assert sources[report["version"]] == source
        if sources:
            assert history.find_active_version().number == max(sources)
    assert not list(course_path.with_name("server-state").glob("uploads/*"))


def run_kill_trials(directory, trial_count, rng, *options):
    """Yield the number of trials and of verified uploads, for each of several courses."""
    serial_numbers = itertools.count()
    for start_index in range(0, trial_count, _MAX_TRIALS_PER_COURSE):
        course_path = write_server_course(directory / str(start_index), GROUPS)
        course_trial_count = min(_MAX_TRIALS_PER_COURSE, trial_count - start_index)
        acknowledged = []
        for _ in range(course_trial_count):
            acknowledged += _run_trial(course_path, options, rng, serial_numbers)
        _verify_uploads(course_path, acknowledged)
        yield course_trial_count, len(acknowledged)
