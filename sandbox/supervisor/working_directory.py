"""Create a seat's private, writable copy of the submission."""

import os

from sandbox.control_protocol import CopyPlan


def create_private_copy(plan: CopyPlan, submission: str, destination: str) -> None:
    os.mkdir(destination)
    for path in plan.directories:
        os.mkdir(f"{destination}/{path}")
    for path, size in plan.files:
        target_fd = os.open(f"{destination}/{path}", os.O_CREAT | os.O_WRONLY, 0o755)
        source_fd = os.open(f"{submission}/{path}", os.O_RDONLY)
        content = os.read(source_fd, size)
        while content:
            content = content[os.write(target_fd, content) :]
        os.close(source_fd)
        os.close(target_fd)
    for path in plan.links:
        os.symlink(f"{submission}/{path}", f"{destination}/{path}")
    for path, target in plan.aliases:
        os.symlink(f"{destination}/{target}", f"{destination}/{path}")
