"""Two Ray nodes in separate network namespaces. The second cannot read the course directory."""

import contextlib
import os
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from orchestrator.storage.store import Store
from tests.harness import course, fault_injection

RAY = str(Path(sys.executable).with_name("ray"))
ADDRESSES = "10.213.0.1", "10.213.0.2"  # exist only inside the test's namespaces
TOURNAMENTS = {"t": {"game": "skittles", "params": {"players": 3, "packet": 30}, "repeats": 100}}

pytestmark = pytest.mark.skipif(os.geteuid() or not shutil.which("ip"), reason="needs root and ip")


@pytest.fixture
def namespaces():
    names = [f"tourney{os.getpid()}{suffix}" for suffix in "ab"]
    with contextlib.ExitStack() as stack:
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", name])
            stack.callback(kill_namespace_processes, name)
        commands = [f"-n {names[0]} link add veth0 type veth peer name veth0 netns {names[1]}"]
        for name, address in zip(names, ADDRESSES, strict=True):
            commands += [f"-n {name} address add {address}/30 dev veth0"]
            commands += [f"-n {name} link set {link} up" for link in ("lo", "veth0")]
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        yield names


def kill_namespace_processes(namespace):
    for pid in subprocess.check_output(["ip", "netns", "pids", namespace]).split():
        with contextlib.suppress(OSError):
            os.kill(int(pid), signal.SIGKILL)


def start_script(namespace, hostname, script):
    shell = ["unshare", "--uts", "sh", "-ec", f"hostname {hostname}; {script}"]
    return subprocess.Popen(
        ["nsenter", f"--net=/run/netns/{namespace}", "unshare", "--mount", *shell],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
    )


def read_game_hosts(output_directory):
    with Store.open_for_reading(output_directory) as store:
        return {store.read_game(game_id).result.host for game_id in list(store.iter_game_ids())}


def test_run_matches_single_node_scores_when_a_node_joins_and_fails(
    namespaces, tmp_path, monkeypatch, request
):
    course_directory = tmp_path / "course"
    course_file = course.write_course(course_directory, TOURNAMENTS, sandbox="native")
    course.RunProcess(course_file, course_directory / "single-node").wait_for_exit()

    short_directory = tempfile.mkdtemp(prefix="ray-", dir="/tmp")  # for socket paths
    request.addfinalizer(lambda: shutil.rmtree(short_directory, ignore_errors=True))
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(16))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("TMPDIR", short_directory)
    for setting, value in {"initial_delay_ms": 1000, "period_ms": 500, "timeout_ms": 3000}.items():
        monkeypatch.setenv(f"RAY_health_check_{setting}", str(value))
    head_address = f"{ADDRESSES[0]}:6379"
    ray_start = f"{shlex.quote(RAY)} start --num-cpus=1 --object-store-memory=100000000"
    head_script = f"{ray_start} --head --include-dashboard=false --node-ip-address={ADDRESSES[0]}"
    assert start_script(namespaces[0], "first", head_script).wait(120) == 0

    output_directory = course_directory / "two-nodes"
    run = course.RunProcess(
        course_file,
        output_directory,
        "--address",
        head_address,
        prefix=["nsenter", f"--net=/run/netns/{namespaces[0]}"],
    )
    try:
        run.wait_until(lambda: fault_injection.count_stored_games(output_directory))
        run.process.send_signal(signal.SIGSTOP)  # otherwise the first node could play every game
        hide_files = f"mount -t tmpfs tmpfs {shlex.quote(str(tmp_path))}"
        hide_files += f"; export XDG_CACHE_HOME={short_directory}/none"
        node_script = (
            f"{hide_files}; {ray_start} --address={head_address} --node-ip-address={ADDRESSES[1]}"
        )
        assert start_script(namespaces[1], "second", node_script).wait(120) == 0
        run.process.send_signal(signal.SIGCONT)
        run.wait_until(lambda: "second" in read_game_hosts(output_directory))
        kill_namespace_processes(namespaces[1])
        run.wait_for_exit()
    finally:
        run.process.kill()
    assert "Worker error on second" in run.output
    assert {row["host"] for row in course.read_csv_rows(output_directory)} == {"first", "second"}
    assert course.read_scores(output_directory) == course.read_scores(
        course_directory / "single-node"
    )
