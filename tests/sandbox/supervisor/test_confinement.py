"""Every probe fails in a confined seat, and succeeds in an unconfined seat as a control."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from sandbox.backends.selection import get_option_value, select_backend
from sandbox.errors import BuildError
from sandbox.host import runtime
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import Program
from sandbox.session.build_session import run_build
from tests.sandbox.harness import PLAYER_FILES, SandboxHarness

SOURCE = PLAYER_FILES["probes.py"].decode()
PROBES = re.findall(r"^def (\w+)\(canary\)", SOURCE, re.MULTILINE)
CHANNELS = re.findall(r"^def receive_via_(\w+)\(", SOURCE, re.MULTILINE)


@pytest.fixture
def canary():
    """Create files, listeners and a process for probes to target, accessible to any uid."""
    directory = Path(tempfile.mkdtemp(prefix="canary-", dir="/tmp"))
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, directory)

        def bind_listener(family, socket_type, address):
            listener = stack.enter_context(socket.socket(family, socket_type))
            listener.bind(address)
            if socket_type == socket.SOCK_STREAM:
                listener.listen()
            return listener.getsockname()

        (directory / "file").write_text("canary")
        process = stack.enter_context(subprocess.Popen(["sleep", "60"]))
        stack.callback(process.kill)
        targets = {
            "directory": str(directory),
            "file": str(directory / "file"),
            "pid": process.pid,
            "tcp": bind_listener(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))[1],
            "udp": bind_listener(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))[1],
            "unix": bind_listener(socket.AF_UNIX, socket.SOCK_STREAM, f"{directory}/stream"),
            "datagrams": bind_listener(socket.AF_UNIX, socket.SOCK_DGRAM, f"{directory}/datagrams"),
            "abstract": bind_listener(
                socket.AF_UNIX, socket.SOCK_STREAM, f"\0{directory.name}"
            ).decode(),
        }
        for path in directory, *directory.iterdir():
            path.chmod(0o777)
        yield targets


def get_canary_state(canary):
    file = Path(canary["file"])
    return sorted(os.listdir(file.parent)), file.read_text(), file.stat().st_ctime_ns


def run_probe(harness, probe, canary):
    with harness.open_session() as session:
        result = harness.call_function(session, 0, f"probes.{probe}", canary)
        assert session.seats[0].status == "ok", session.get_seat_log(session.seats[0])
    return result


def run_channel_probe(harness, channel):
    with harness.open_session("aa") as session:
        sent = harness.call_function(session, 0, f"probes.send_via_{channel}")
        assert sent is not False
        return harness.call_function(session, 1, f"probes.receive_via_{channel}", sent)


@pytest.mark.parametrize("probe", PROBES)
def test_confinement_blocks_probe(harness, probe, canary):
    before = get_canary_state(canary)
    assert run_probe(harness, probe, canary) is False
    assert get_canary_state(canary) == before


@pytest.mark.parametrize("probe", PROBES)
def test_probe_succeeds_when_unconfined(unconfined_harness, probe, canary):
    assert run_probe(unconfined_harness, probe, canary) is True


@pytest.mark.parametrize("channel", CHANNELS)
def test_confinement_blocks_channel_between_seats(harness, channel):
    assert run_channel_probe(harness, channel) is False


@pytest.mark.parametrize("channel", CHANNELS)
def test_channel_transfers_data_when_unconfined(unconfined_harness, channel):
    assert run_channel_probe(unconfined_harness, channel) is True


def test_confinement_assigns_non_root_uids(harness):
    with harness.open_session("aa") as session:
        uids = {
            harness.call_function(session, seat, "faulty_players.get_identity")["uid"]
            for seat in (0, 1)
        }
    assert 0 not in uids
    assert len(uids) == (2 if harness.acquire_instance("a").ready.has_seat_uids else 1)


def test_confinement_hides_host_environment(harness, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "canary")
    with harness.open_session("e") as session:
        assert "canary" not in str(harness.call_function(session, 0, "faulty_players.get_identity"))


def test_confinement_leaves_no_state_for_next_game(harness):
    with harness.open_session() as session:
        note_path = harness.call_function(session, 0, "probes.send_via_scratch")
        assert harness.call_function(session, 0, "faulty_players.create_nested_directories") in (
            True,
            None,
        )
        pid = session.seats[0].pid
    assert not Path(f"/proc/{pid}").exists()
    with harness.open_session() as session:
        assert harness.call_function(session, 0, "faulty_players.list_scratch_directory")[1] == []
        assert harness.call_function(session, 0, "probes.receive_via_scratch", note_path) is False
    assert not list(harness.pool.workspace.path.glob("*/scratch/*"))


def test_confinement_allows_standard_library(harness):
    with harness.open_session(move_seconds=20) as session:
        assert harness.call_function(session, 0, "faulty_players.use_the_standard_library") == [
            "data",
            42,
            10,
            "awake",
        ]


def test_confinement_applies_to_builds(harness, canary):
    before = get_canary_state(canary)
    command = f"cat {canary['file']} || echo x > {canary['file']} || kill {canary['pid']}"
    with pytest.raises(BuildError, match="exit status") as failure:
        run_build(harness.pool, Program({}), command)
    assert "canary\n" not in str(failure.value)
    assert get_canary_state(canary) == before


def test_run_build_leaves_no_process(harness):
    run_build(harness.pool, Program({}), "sleep 987.654 & setsid sleep 987.654 & true")
    assert b"sleep 987.654\n" not in subprocess.check_output(["ps", "-eo", "args"])


def test_confinement_hides_submissions_inside_runtime(harness, monkeypatch):
    root = Path(tempfile.mkdtemp(prefix="runtime-", dir="/tmp"))
    try:
        for name in "lib/library.txt", "lib/course/submissions/rival.py":
            (root / name).parent.mkdir(parents=True)
            (root / name).write_text("canary")
        (root / "lib/shortcut").symlink_to(root / "lib/course/submissions")
        root.chmod(0o755)
        monkeypatch.setattr(
            runtime, "_SYSTEM_PATTERNS", [*runtime._SYSTEM_PATTERNS, str(root).lstrip("/")]
        )
        name = get_option_value(harness.pool.backend)
        backend = select_backend(name, None, [root / "lib/course/submissions"])[0]
        if harness.acquire_instance("a").isolation_mode == "landlock":
            backend.disable_namespaces()
        with InstancePool(backend) as pool, SandboxHarness(pool).open_session() as session:
            readable = {
                name: harness.call_function(
                    session, 0, "probes.read_a_host_file", {"file": f"{root}/lib/{name}"}
                )
                for name in ["library.txt", "course/submissions/rival.py", "shortcut/rival.py"]
            }
    finally:
        shutil.rmtree(root)
    assert list(readable.values()) == [True, False, False]
