"""Coordinates the processes that use a store, also across the hosts of a network file system."""

import contextlib
import fcntl
import logging
import os
import socket
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import psutil

from orchestrator.errors import RunError, UnfetchedResultsError

LOCK_FILE = ".store.lock"
CONTAINER_FILE = ".container.json"  # exists while a container has the current store
WRITER_TIMEOUT_SECONDS = 3.0  # per attempt; SQLite does not handle Ctrl-C while it waits
_NETWORK_FILE_SYSTEMS = """
    nfs nfs4 cifs smb3 smbfs afs 9p virtiofs lustre gpfs beegfs ceph panfs wekafs
    fuse.sshfs fuse.glusterfs fuse.ceph-fuse
"""

_logger = logging.getLogger(__name__)


@contextlib.contextmanager
def hold_writer_lock(directory: Path, is_recovery: bool = False) -> Iterator[None]:
    """Be the only writer of `directory`, or raise `RunError` with the name of the other."""
    with contextlib.ExitStack() as stack:
        # NFS forwards only the locks of regular files. Release 0.1.0 locks only the directory.
        directory_fd = os.open(directory, os.O_RDONLY)
        stack.callback(os.close, directory_fd)
        path = directory / LOCK_FILE
        lock_file = stack.enter_context(path.open("a+b", buffering=0))
        try:
            for fd in directory_fd, lock_file.fileno():
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(os.fstat(lock_file.fileno()), path.stat()):
                raise BlockingIOError  # its holder has deleted the file since it was opened
        except (BlockingIOError, FileNotFoundError):
            holder = os.pread(lock_file.fileno(), 256, 0).decode(errors="replace")
            raise RunError(
                f"another tourney process is writing to {directory}; wait for it to exit{holder}"
            ) from None
        except OSError as error:
            raise RunError(f"cannot lock {path}: {error.strerror}") from None
        stack.callback(path.unlink, missing_ok=True)
        if not is_recovery and (directory / CONTAINER_FILE).exists():
            raise UnfetchedResultsError(directory)
        lock_file.truncate(0)
        with contextlib.suppress(OSError):  # on a full disk, the store reports the error
            lock_file.write(f" (pid {os.getpid()} on {socket.gethostname()})".encode())
        yield


def is_network_directory(directory: Path) -> bool:
    """Return whether other hosts may mount `directory`, which rules out SQLite's WAL."""
    types = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    path = directory.resolve()
    mount_types = (types[str(parent)] for parent in [path, *path.parents] if str(parent) in types)
    return next(mount_types, "") in _NETWORK_FILE_SYSTEMS.split()


def execute_when_unlocked(connection: sqlite3.Connection, statement: str, path: Path) -> None:
    """Execute `statement`, which needs exclusive access, once the readers of `path` are done."""
    has_warned = False
    while True:
        try:
            connection.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        if not has_warned:
            _logger.warning("Waiting for %s to finish reading %s.", _describe_readers(path), path)
            has_warned = True


def _describe_readers(path: Path) -> str:
    real_path, readers = str(path.resolve()), []
    for process in psutil.process_iter():
        # `open_files` raises KeyError for a file that was opened with access mode 3.
        with contextlib.suppress(psutil.Error, OSError, KeyError):
            paths = {file.path for file in process.open_files()}
            if process.pid != os.getpid() and real_path in paths:
                readers.append(f"pid {process.pid}")
    return ", ".join(readers) or "another process"
