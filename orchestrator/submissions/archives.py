"""Lists the entries of an untrusted directory, zip or tar, without reading their content."""

import io
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from orchestrator.errors import InvalidSubmissionError

MIB = 1 << 20
MAX_LISTED_BYTES = 1024 * MIB  # per tar, including ignored files: skipping one decompresses it
_MAX_HEADER_BYTES = 16 << 10

# Exceptions that the standard library raises for a corrupt archive.
ARCHIVE_ERRORS = (
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    RecursionError,
    ValueError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


class ArchiveEntry(Struct, frozen=True):
    """A regular file or a link. Directories, devices and FIFOs are not listed."""

    name: str
    size: int  # an upper bound on the length of `read_content()`
    read_content: Callable[[], bytes] = bytes
    link: str | None = None  # the target, relative to the link's directory
    offset: int = 0  # in bytes, within a tar


def list_directory_entries(
    root: Path, is_excluded: Callable[[Path], bool]
) -> Iterator[ArchiveEntry]:
    pending_directories = [root]
    while pending_directories:
        with os.scandir(pending_directories.pop()) as directory_entries:
            for item in directory_entries:
                path = Path(item.path)
                name = path.relative_to(root).as_posix()
                if item.is_symlink():
                    yield ArchiveEntry(name, 0, link=_read_link_target(path, root))
                elif item.is_file():
                    yield create_file_entry(path, name)
                elif item.is_dir() and not is_excluded(path):
                    pending_directories.append(path)


def _read_link_target(link: Path, root: Path) -> str:
    target = link.readlink()
    if target.is_relative_to(root.resolve()):
        return os.path.relpath(target, link.parent.resolve())
    return str(target)


def create_file_entry(path: Path, name: str) -> ArchiveEntry:
    size = path.stat().st_size

    def read_content() -> bytes:
        with path.open("rb") as file:
            return file.read(size)

    return ArchiveEntry(name, size, read_content)


def list_zip_entries(data: bytes | IO[bytes]) -> Iterator[ArchiveEntry]:
    archive = zipfile.ZipFile(io.BytesIO(data) if isinstance(data, bytes) else data)

    def read_content(info: zipfile.ZipInfo, size: int) -> bytes:
        if info.flag_bits & 1:
            raise InvalidSubmissionError("the zip is encrypted: recreate it without a password")
        # zipfile does not bound the output size of the other compression methods.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InvalidSubmissionError(
                f"unsupported zip compression method {info.compress_type}: recreate the zip "
                "with Deflate"
            )
        with archive.open(info) as file:
            return file.read(size)

    for info in archive.infolist():
        name = info.orig_filename
        if not info.flag_bits & 0x800:
            with suppress(UnicodeError):  # macOS writes UTF-8 names without setting the flag
                name = name.encode("cp437").decode()
        if stat.S_ISLNK(info.external_attr >> 16):
            yield ArchiveEntry(name, 0, link=os.fsdecode(read_content(info, 1024)))
        elif not name.endswith(("/", "\\")):
            yield ArchiveEntry(name, info.file_size, partial(read_content, info, info.file_size))


class _BoundedTarInfo(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """Bound the size of extended headers, which `tarfile` reads without a limit."""
        if self.size < 0 or (not self.isreg() and self.size > _MAX_HEADER_BYTES):
            raise InvalidSubmissionError(f"the archive is corrupt: invalid header size {self.size}")
        return super()._proc_member(archive)  # type: ignore[misc]


def list_tar_entries(data: bytes, *, compressed: bool) -> Iterator[ArchiveEntry]:
    archive = tarfile.TarFile.open(
        fileobj=io.BytesIO(data),
        mode="r:gz" if compressed else "r:",
        tarinfo=_BoundedTarInfo,
        encoding="utf-8",
    )

    def read_content(member: tarfile.TarInfo) -> bytes:
        file = archive.extractfile(member)
        return file.read() if file else b""

    for index, member in enumerate(archive):
        if member.size < 0 or archive.offset + index * 4096 > MAX_LISTED_BYTES:
            raise InvalidSubmissionError(
                f"the archive unpacks to more than {MAX_LISTED_BYTES // MIB} MiB"
            )
        if member.issym():
            yield ArchiveEntry(member.name, 0, link=member.linkname)
        elif member.islnk():  # a hard link's target is relative to the archive root
            root_prefix = "../" * os.path.normpath(member.name).count("/")
            yield ArchiveEntry(member.name, 0, link=os.path.join(root_prefix, member.linkname))  # noqa: PTH118
        elif member.isreg():
            yield ArchiveEntry(
                member.name, member.size, partial(read_content, member), offset=member.offset
            )
    if archive.fileobj:
        archive.fileobj.read(MIB)  # read past the padding, so that gzip verifies its checksum
