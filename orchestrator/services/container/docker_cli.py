"""Calls the `docker` program, which follows the user's context as Docker Desktop requires."""

import subprocess
from typing import IO

from orchestrator.errors import RunError


def call_docker(*arguments: str, stdin: IO[bytes] | None = None) -> str:
    """Return the output of `docker ARGUMENTS`, or raise `RunError`. Ctrl-C does not reach it."""
    process = subprocess.run(
        ["docker", *arguments],
        stdin=stdin or subprocess.DEVNULL,
        capture_output=True,
        text=True,
        process_group=0,
    )
    if process.returncode:
        raise RunError(f"`docker {arguments[0]}` failed: {process.stderr.strip()}")
    return process.stdout.strip()
