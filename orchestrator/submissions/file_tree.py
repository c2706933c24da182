"""Writes, copies, hashes and syncs an entry on disk: a file or a directory tree."""

import ctypes
import errno
import os
import shutil
from pathlib import Path

from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.loader import hash_files
from orchestrator.submissions.paths import validate_path

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def write_files(files: Files, directory: Path) -> None:
    """Write `files`, whose paths are validated, into `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = directory / validate_path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def copy_entry(source: Path, destination: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, destination, symlinks=True)
    else:
        shutil.copy2(source, destination)


def hash_entry(entry_path: Path) -> str:
    """Hash every file and link of `entry_path`, also those that the loader ignores."""
    if not entry_path.is_dir():
        return hash_files({entry_path.name: entry_path.read_bytes()})
    return hash_files(
        {
            os.fsencode(path.relative_to(entry_path)).decode(errors="replace"): os.fsencode(
                path.readlink()
            )
            if path.is_symlink()
            else path.read_bytes()
            for path in entry_path.rglob("*")
            if path.is_symlink() or path.is_file()
        }
    )


def swap_entry(new_path: Path, active_path: Path) -> None:
    """Move `new_path` to `active_path`, atomically where the file system can exchange entries."""
    if os.path.lexists(active_path):
        renameat2 = ctypes.CDLL(None, use_errno=True).renameat2
        arguments = (_AT_FDCWD, bytes(new_path), _AT_FDCWD, bytes(active_path), _RENAME_EXCHANGE)
        if renameat2(*arguments) == 0:
            return
        if (error_number := ctypes.get_errno()) != errno.EINVAL:  # NFS cannot exchange
            raise OSError(error_number, os.strerror(error_number), str(active_path))
        active_path.rename(new_path.with_name(".replaced"))
    new_path.rename(active_path)


def sync_tree(root: Path) -> None:
    for path in [*root.rglob("*"), root]:
        if not path.is_symlink():
            sync_path(path)


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
