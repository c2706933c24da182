import contextlib
import fcntl
import os
import sqlite3
from types import SimpleNamespace

import psutil
import pytest

from orchestrator.errors import RunError
from orchestrator.storage import locking
from orchestrator.storage.store import STORE_FILE, Store


def mount_as(monkeypatch, directory, file_system):
    types = {"/": "ext4", str(directory): file_system}
    mounts = [SimpleNamespace(mountpoint=path, fstype=name) for path, name in types.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)


@pytest.mark.parametrize(("file_system", "has_wal"), [("nfs4", False), ("xfs", True)])
def test_open_for_writing_uses_wal_only_on_local_disk(tmp_path, monkeypatch, file_system, has_wal):
    mount_as(monkeypatch, tmp_path, file_system)
    with Store.open_for_writing(tmp_path / "results") as store:
        store.write_secret("secret")
        assert (tmp_path / f"results/{STORE_FILE}-wal").exists() == has_wal


def test_writer_lock_holds_where_only_file_locks_are_shared(tmp_path, monkeypatch):
    flock = fcntl.flock
    monkeypatch.setattr(fcntl, "flock", lambda fd, mode: os.path.isdir(fd) or flock(fd, mode))  # noqa: PTH112
    with Store.open_for_writing(tmp_path), pytest.raises(RunError, match=f"pid {os.getpid()} on"):
        Store.open_for_writing(tmp_path)


@pytest.mark.parametrize("file_system", ["nfs4", "xfs"])
def test_writer_waits_for_reader(tmp_path, monkeypatch, file_system):
    mount_as(monkeypatch, tmp_path, file_system)
    monkeypatch.setattr("orchestrator.storage.store.WRITER_TIMEOUT_SECONDS", 0.01)
    with Store.open_for_writing(tmp_path) as store:
        store.write_secret("old")
    with contextlib.ExitStack() as reader:
        reader.enter_context(Store.open_for_reading(tmp_path))
        warnings = []
        monkeypatch.setattr(
            locking._logger, "warning", lambda *values: (warnings.append(values), reader.close())
        )
        with Store.open_for_writing(tmp_path) as store:
            store.write_secret("new")
    assert len(warnings) == 1


def test_store_error_names_the_file(tmp_path):
    error = pytest.raises(sqlite3.OperationalError, match=f"{tmp_path / STORE_FILE}: database or")
    with error, Store.open_for_writing(tmp_path) as store:
        store._connection.execute("PRAGMA max_page_count = 1")
        store.add_submission("hash", os.urandom(1 << 20))
