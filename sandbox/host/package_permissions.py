"""Detect installed Python packages that a seat with its own uid cannot read."""

import shlex
import site
import stat
import sys
from functools import cache
from pathlib import Path

from sandbox.errors import SandboxUnavailableError


def check_package_permissions() -> None:
    """Raise `SandboxUnavailableError` if a package was installed under a restrictive umask."""
    if match := _find_unreadable_path():
        path, root = match
        raise SandboxUnavailableError(
            f"Players run under their own uids, which cannot read {path} "
            f"(mode {stat.S_IMODE(path.stat().st_mode):o}). "
            f"Run: chmod -R a+rX {shlex.quote(str(root))}"
        )


@cache
def _find_unreadable_path() -> tuple[Path, Path] | None:
    """Return an unreadable path, and the directory whose permissions to fix."""
    user_directories = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    for directory in map(Path, [*site.getsitepackages(), *user_directories]):
        if not directory.is_dir():
            continue
        parents = [parent for parent in directory.parents if Path(sys.prefix) in parent.parents]
        packages = [
            path
            for path in directory.iterdir()
            if path.name != "__pycache__" and path.name.partition(".")[0].isidentifier()
        ]
        for path in [*parents, directory, *packages]:
            if path.exists() and not path.stat().st_mode & stat.S_IROTH:
                return path, Path(sys.prefix) if parents else directory
    return None
