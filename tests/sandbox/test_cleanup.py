"""The cleanup process discards its stderr, so only its effects show that it works."""

import signal
import subprocess
import sys
import time
from pathlib import Path

from sandbox.host.workspace import LOG_DIRECTORY_NAME

OWNER_SCRIPT = """
from sandbox.host.workspace import Workspace
print(Workspace().path, flush=True)
input()
"""


def test_cleanup_removes_workspace_and_log_writers_after_owner_is_killed():
    argv = [sys.executable, "-c", OWNER_SCRIPT]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        directory = Path(owner.stdout.readline().strip())
        (directory / LOG_DIRECTORY_NAME).mkdir()
        log_path = directory / LOG_DIRECTORY_NAME / "agent.log"
        with log_path.open("w") as output, log_path.open() as log_input:
            writer = subprocess.Popen(["sleep", "60"], stdout=output)
            reader = subprocess.Popen(["sleep", "60"], stdin=log_input)
        owner.kill()
    try:
        assert writer.wait(30) == -signal.SIGKILL
        deadline = time.monotonic() + 30
        while directory.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not directory.exists()
        assert reader.poll() is None
    finally:
        for process in writer, reader:
            process.kill()
            process.wait()
