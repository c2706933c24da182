"""Kills `tourney serve` with SIGKILL during uploads, and verifies every acknowledged upload.

Usage: python -m benchmarks.server_kill_trials [TRIAL_COUNT] [SEED] [SERVE_OPTION]...
"""

import random
import sys
import tempfile
from pathlib import Path

from tests.harness.kill_trials import run_kill_trials


def main(trial_count: str = "50", seed: str = "1", *options: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        rng, total_trials, total_uploads = random.Random(seed), 0, 0
        for trials, uploads in run_kill_trials(Path(directory), int(trial_count), rng, *options):
            total_trials, total_uploads = total_trials + trials, total_uploads + uploads
            print(f"{total_trials} kills: {total_uploads} uploads, none lost or stuck", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
