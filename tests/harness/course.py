"""Writes small courses, and runs `tourney run` as a process that tests can inspect and signal."""

import contextlib
import csv
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import docker
import psutil
import yaml

from orchestrator.scaffolding.example_course import find_example_submissions
from sandbox.host.workspace import WORKSPACE_LABEL

TOURNEY_ARGV = [sys.executable, "-m", "orchestrator.cli"]
SIMPLE_GROUPS = {
    "gossip": ["chatterbox", "mingler"],
    "skittles": ["gobbler", "taster", "trader"],
    "mapset": ["pairs", "plodder", "splitter"],
}
_HOST_DEPENDENT_COLUMNS = {"cpu_seconds", "host", "played_at"}
_EXIT_TIMEOUT_SECONDS = 3600


def write_course(directory: Path, tournaments: dict[str, Any], **settings: Any) -> Path:
    """Write a course with a fixed seed and `SIMPLE_GROUPS`, and return its YAML file."""
    for game in {tournament["game"] for tournament in tournaments.values()} & SIMPLE_GROUPS.keys():
        for group in SIMPLE_GROUPS[game]:
            target = directory / "submissions" / game / group
            shutil.copytree(find_example_submissions(game)[group], target, dirs_exist_ok=True)
    course_file = directory / "tournaments.yaml"
    course_file.write_text(
        yaml.safe_dump({"seed": 1, **settings, "tournaments": tournaments}, sort_keys=False)
    )
    return course_file


def read_csv_rows(results_directory: Path, name: str = "games.csv") -> list[dict[str, str]]:
    with (results_directory / name).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def read_scores(results_directory: Path) -> list[tuple[str, ...]]:
    """Return the cells of games.csv that must not depend on where or when a game was played."""
    return [
        tuple(cell for column, cell in row.items() if column not in _HOST_DEPENDENT_COLUMNS)
        for row in read_csv_rows(results_directory)
    ]


class RunProcess:
    """A `tourney run` process. Its TMPDIR identifies its processes, containers and files."""

    def __init__(
        self, course_file: Path, output_directory: Path, *options: str, prefix: Sequence[str] = ()
    ) -> None:
        self.output_directory = output_directory
        self._temporary_directory = output_directory.with_name(f"{output_directory.name}-tmp")
        self._temporary_directory.mkdir(exist_ok=True)
        self._log_path = output_directory.with_name(f"{output_directory.name}.log")
        argv = [*TOURNEY_ARGV, "run", str(course_file), "--out", str(output_directory), *options]
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, *argv],
                env=os.environ | {"TMPDIR": str(self._temporary_directory)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
            )

    @property
    def output(self) -> str:
        return self._log_path.read_text()

    def wait_until(self, condition: Callable[[], Any], timeout_seconds: float = 120) -> Any:
        """Poll `condition`, and return its first true value."""
        deadline = time.monotonic() + timeout_seconds
        while not (value := condition()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the run exited or timed out first:\n{self.output}")
            time.sleep(0.02)
        return value

    def wait_for_exit(self, expected_status: int = 0) -> None:
        if (status := self.process.wait(_EXIT_TIMEOUT_SECONDS)) != expected_status:
            raise RuntimeError(
                f"expected exit status {expected_status}, got {status}:\n{self.output}"
            )

    def iter_processes(self) -> Iterator[tuple[int, str]]:
        """Yield the pid and command line of each process of this run."""
        marker = str(self._temporary_directory)
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                # Ray's workers overwrite their environment with their title, so check the session.
                if os.getsid(pid) == self.process.pid or any(
                    marker in value for value in process.environ().values()
                ):
                    yield pid, " ".join(process.cmdline()).strip()

    def list_worker_pids(self) -> list[int]:
        return [pid for pid, title in self.iter_processes() if title.startswith("ray::Worker")]

    def list_containers(self) -> list[str]:
        containers = docker.from_env().api.containers(all=True, filters={"label": WORKSPACE_LABEL})
        prefix = f"{self._temporary_directory}/"
        return [
            entry["Id"]
            for entry in containers
            if entry["Labels"][WORKSPACE_LABEL].startswith(prefix)
        ]

    def find_leaks(self, with_docker: bool = True, timeout_seconds: float = 30) -> list[object]:
        """Return the files, processes and containers that remain after `timeout_seconds`."""
        deadline = time.monotonic() + timeout_seconds
        while True:
            leaks: list[object] = [*self._temporary_directory.iterdir()]
            leaks += [(pid, title) for pid, title in self.iter_processes() if title]
            leaks += self.list_containers() if with_docker else []
            if not leaks or time.monotonic() > deadline:
                return leaks
            time.sleep(0.1)
