"""Injects a fault into a run at a random time, and resumes the run if the fault stopped it."""

import contextlib
import os
import random
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import docker

from orchestrator.errors import UserError
from orchestrator.storage.store import Store
from tests.harness import course
from tests.harness.course import RunProcess

SKITTLES = {"game": "skittles", "params": {"players": 3, "packet": 30}}
TOURNAMENTS = {"t": SKITTLES | {"groups": ["taster", "trader"], "repeats": 150}}
GAME_COUNT = 2 * 150

Fault = Callable[[RunProcess, random.Random], None]
Scores = list[tuple[str, ...]]


def count_stored_games(results_directory: Path) -> int:
    """Return the number of stored games, or 0 if there is no store yet."""
    try:
        with Store.open_for_reading(results_directory) as store:
            return store.count_games()
    except UserError:
        return 0


def kill_worker(run: RunProcess, rng: random.Random) -> None:
    os.kill(rng.choice(run.list_worker_pids()), signal.SIGKILL)
    run.wait_for_exit()


def kill_container(run: RunProcess, rng: random.Random) -> None:
    api, containers = docker.from_env().api, run.list_containers()
    for container in rng.sample(containers, len(containers)):
        with contextlib.suppress(docker.errors.APIError):  # the container is not running yet
            api.kill(container)
            break
    run.wait_for_exit()


def kill_runner(run: RunProcess, rng: random.Random) -> None:
    run.process.kill()
    run.wait_for_exit(-signal.SIGKILL)


def send_interrupt(run: RunProcess, rng: random.Random) -> None:
    os.killpg(run.process.pid, signal.SIGINT)
    run.wait_for_exit(130)
    assert "To resume: tourney run" in run.output and "Traceback" not in run.output, run.output


def fill_disk(run: RunProcess, rng: random.Random) -> None:
    filler_path = run.output_directory / "filler"
    with contextlib.suppress(OSError):
        filler_path.write_bytes(bytes(32 << 20))
    run.wait_for_exit(1)
    assert "Traceback" not in run.output, run.output
    assert "disk is full" in run.output or "No space left" in run.output, run.output
    filler_path.unlink()


FAULTS: list[Fault] = [kill_worker, kill_container, kill_runner, fill_disk]


@contextlib.contextmanager
def mount_small_disk(directory: Path) -> Iterator[None]:
    directory.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", directory], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


def run_baseline(directory: Path) -> tuple[Path, Scores]:
    """Write the course, and return its file and the scores of a run without faults."""
    course_file = course.write_course(directory, TOURNAMENTS, sandbox="docker")
    RunProcess(course_file, directory / "baseline").wait_for_exit()
    return course_file, course.read_scores(directory / "baseline")


def run_with_fault(
    course_file: Path, output_directory: Path, inject_fault: Fault, rng: random.Random
) -> Scores:
    """Return the final scores, after asserting that the run leaked no resource."""
    needs_mount = inject_fault is fill_disk
    with mount_small_disk(output_directory) if needs_mount else contextlib.nullcontext():
        run = RunProcess(course_file, output_directory)
        try:
            if inject_fault is kill_runner and rng.random() < 0.3:
                time.sleep(rng.uniform(0, 4))  # during the builds or Ray's startup
            else:
                min_game_count = rng.randint(1, GAME_COUNT // 4)
                run.wait_until(lambda: count_stored_games(output_directory) >= min_game_count)
                time.sleep(rng.uniform(0, 0.05))
            inject_fault(run, rng)
        finally:
            run.process.kill()
        assert not (leaks := run.find_leaks()), leaks
        if run.process.returncode:
            RunProcess(course_file, output_directory).wait_for_exit()
        assert count_stored_games(output_directory) == GAME_COUNT
        return course.read_scores(output_directory)
