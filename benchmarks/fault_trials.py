"""Compares the scores of runs with injected faults to those of a baseline run.

Usage: python -m benchmarks.fault_trials [TRIAL_COUNT] [SEED]
Requires Docker, and root to mount a file system and start a second Docker daemon.
"""

import contextlib
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tests.harness import course, fault_injection
from tests.harness.fault_injection import FAULTS, Scores, run_baseline, run_with_fault


@contextlib.contextmanager
def start_private_daemon(directory: Path, host: str) -> Iterator[None]:
    """Run a Docker daemon that listens on `host` and keeps its state in `directory`."""
    (directory / "daemon.json").write_text("{}")
    argv = ["unshare", "--net", "dockerd", "--bridge=none", "--iptables=false", "-H", host]
    argv += [f"--config-file={directory}/daemon.json", f"--pidfile={directory}/docker.pid"]
    argv += [f"--data-root={directory}/data", f"--exec-root={directory}/exec"]
    argv += ["--storage-driver=vfs", "--containerd-namespace=trial"]
    argv += ["--containerd-plugins-namespace=trial-plugins"]
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as daemon:
        try:
            while subprocess.run(["docker", "-H", host, "info"], capture_output=True).returncode:
                assert daemon.poll() is None, "dockerd did not start"
                time.sleep(0.2)
            yield
        finally:
            daemon.terminate()


def run_with_daemon_restart(course_file: Path, directory: Path) -> Scores:
    host, output_directory = f"unix://{directory}/docker.sock", directory / "restarted"
    with start_private_daemon(directory, host):
        run = course.RunProcess(
            course_file, output_directory, prefix=["env", f"DOCKER_HOST={host}"]
        )
        run.wait_until(lambda: fault_injection.count_stored_games(output_directory) >= 10)
        containers = subprocess.check_output(["docker", "-H", host, "ps", "-q"]).split()
        subprocess.run(["docker", "-H", host, "kill", *containers], capture_output=True)
    with start_private_daemon(directory, host):
        run.wait_for_exit()
    assert "Worker error" in run.output, run.output
    return course.read_scores(output_directory)


def main(trial_count: int = 100, seed: int = 0) -> None:
    rng, match_counts, trial_counts = random.Random(seed), Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory(prefix="fault-trials-") as name:
        directory = Path(name)
        course_file, expected = run_baseline(directory)
        for index in range(trial_count):
            fault = FAULTS[index % len(FAULTS)]
            scores = run_with_fault(course_file, directory / f"trial{index}", fault, rng)
            trial_counts[fault.__name__] += 1
            match_counts[fault.__name__] += scores == expected
            print(f"{match_counts.total()} of {index + 1} match", file=sys.stderr, flush=True)
        scores = run_with_daemon_restart(course_file, directory)
        trial_counts["restart_daemon"] += 1
        match_counts["restart_daemon"] += scores == expected
    for fault_name, count in trial_counts.items():
        print(f"{fault_name}: {match_counts[fault_name]} of {count} runs match the baseline")
    sys.exit(match_counts != trial_counts)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
