"""Copies files to and from a container, where each has the same absolute path as on the host."""

import contextlib
import hashlib
import os
import shutil
import sqlite3
import tarfile
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

from orchestrator.services.container.docker_cli import call_docker
from orchestrator.storage.locking import CONTAINER_FILE, LOCK_FILE

TIME_ZONE_PATH = "/opt/tourney/localtime"
_STORE_NAME = "store.sqlite"
_STAGING_NAME = ".container-download"
_EXCLUDED_NAMES = {LOCK_FILE, CONTAINER_FILE, _STAGING_NAME}
_EXCLUDED_NAMES |= {_STORE_NAME + suffix for suffix in ("-wal", "-shm", "-journal")}


def _map_symlinks(path: Path) -> dict[Path, Path]:
    """Return the target of each symlink that makes `path` resolve as it does on the host.

    A top-level link, like /tmp on macOS, may be a directory of the image, so the entry below it
    becomes the link instead.
    """
    parts, links = path.absolute().parts, {}
    directory = Path(*parts[:2])
    for name in parts[2:]:
        location = directory / name
        directory = location.resolve()
        if name != ".." and directory != location:
            links[location] = directory
    return links


def _iter_tree(directory: Path) -> Iterator[Path]:
    """Yield the entries below `directory`, relative to it. Symlinks are not followed."""
    if directory.is_dir():
        for path in directory.iterdir():
            if path.name not in _EXCLUDED_NAMES:
                yield Path(path.name)
                if not path.is_symlink():
                    yield from (path.name / child for child in _iter_tree(path))


def _copy_store(source: Path, target: Path) -> None:
    """Copy in one transaction, with the games in the WAL, and safely for concurrent readers."""
    with (
        contextlib.closing(sqlite3.connect(source)) as reader,
        contextlib.closing(sqlite3.connect(target)) as writer,
    ):
        reader.backup(writer)


def _hash_file(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_tree(directory: Path) -> dict[str, str]:
    """Return the hash of each regular file below `directory`, by relative path."""
    hashes = {str(path): _hash_file(directory / path) for path in _iter_tree(directory)}
    return {name: digest for name, digest in hashes.items() if digest}


def write_archive(
    archive: IO[bytes], paths: Collection[Path], directories: Collection[Path], results: Path | None
) -> None:
    """Archive `paths` recursively, and `directories` without content, at their real paths.

    Only the symlinks in these paths themselves are followed.
    """
    sources = {path.resolve(): path.resolve() for path in [*directories, *paths]}
    for root in {path.resolve() for path in paths}:
        sources |= {root / child: root / child for child in _iter_tree(root)}
    sources[Path(TIME_ZONE_PATH)] = Path("/etc/localtime").resolve()
    links = {k: v for path in [*directories, *paths] for k, v in _map_symlinks(path).items()}
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=archive, mode="w") as tar:
        if results and (store := results.resolve() / _STORE_NAME).exists():
            sources[store] = Path(scratch, _STORE_NAME)
            _copy_store(store, sources[store])
        for index, (location, target) in enumerate(links.items()):
            sources[location] = Path(scratch, str(index))
            sources[location].symlink_to(target)
        for location, source in sorted(sources.items()):
            if os.path.lexists(source) and location.name:
                tar.add(source, location, recursive=False, filter=_reset_owner)


def upload_paths(
    container: str, paths: Collection[Path], directories: Collection[Path], results: Path | None
) -> None:
    """Copy `paths` recursively, and create `directories`."""
    with tempfile.TemporaryFile() as archive:
        write_archive(archive, paths, directories, results)
        archive.seek(0)
        call_docker("cp", "-", f"{container}:/", stdin=archive)


def _reset_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    if member.isdir():  # it may be a system directory, such as /tmp
        member.mode |= 0o555
    return member


def download_file(container: str, path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        call_docker("cp", f"{container}:{path.parent.resolve() / path.name}", f"{scratch}/file")
        shutil.copyfile(f"{scratch}/file", path)


def download_results(
    container: str, source: str, results: Path, uploaded_hashes: dict[str, str]
) -> None:
    """Apply the container's changes below `source` to `results`. This is idempotent."""
    staging = results.absolute() / _STAGING_NAME
    shutil.rmtree(staging, ignore_errors=True)
    call_docker("cp", f"{container}:{source}", str(staging))
    hashes = hash_tree(staging)
    for name, digest in hashes.items():
        if name == _STORE_NAME:
            _copy_store(staging / name, results / name)
        elif digest != uploaded_hashes.get(name):
            (results / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(results / name)
    for name in uploaded_hashes.keys() - hashes.keys():
        if _hash_file(results / name) == uploaded_hashes[name]:
            (results / name).unlink()
            with contextlib.suppress(OSError):  # it stops at the first non-empty directory
                os.removedirs((results / name).parent)
    shutil.rmtree(staging)
