"""Builds the image that contains this installation's source files."""

import hashlib
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from orchestrator.errors import RunError
from orchestrator.services.container.build_context import read_context_files
from orchestrator.services.container.docker_cli import call_docker
from sandbox.instances.program import write_files

BASE_IMAGE_VARIABLE = "TOURNEY_BASE_IMAGE"

_logger = logging.getLogger(__name__)


def prepare_image() -> str:
    """Return the image's tag, and build it unless the daemon has one with the same content."""
    files, options, digest = read_context_files(), [], hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name} {len(content)} ".encode() + content)
    if base_image := os.environ.get(BASE_IMAGE_VARIABLE):
        arguments = f"BASE_IMAGE={base_image}", f"RUST_IMAGE={base_image}", "PACKAGES="
        options = [f"--build-arg={argument}" for argument in arguments]
        digest.update(call_docker("image", "inspect", "--format={{.Id}}", base_image).encode())
    tag = f"tourney:{digest.hexdigest()[:16]}"
    if not call_docker("images", "--quiet", tag):
        _logger.warning("Building the image %s. Later commands reuse it.", tag)
        with tempfile.TemporaryDirectory() as directory:
            write_files(context := Path(directory, "context"), files)
            command = ["docker", "build", "--force-rm", "--tag", tag, *options, str(context)]
            if subprocess.run(command, stdout=sys.stderr).returncode:
                raise RunError(f"cannot build the image {tag}; Docker's output is above")
    return tag
