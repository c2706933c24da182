"""Loads a submission into memory, with validated paths and size limits."""

import hashlib
import io
import posixpath
import re
import tarfile
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions.archives import (
    ARCHIVE_ERRORS,
    MIB,
    ArchiveEntry,
    create_file_entry,
    list_directory_entries,
    list_tar_entries,
    list_zip_entries,
)
from orchestrator.submissions.build_spec import MANIFEST_PATTERN, Files
from orchestrator.submissions.dispensable_files import (
    is_third_party,
    list_dispensable_files,
    list_node_packages,
)
from orchestrator.submissions.file_names import restore_file_name
from orchestrator.submissions.paths import (
    check_paths,
    list_parent_directories,
    normalize_path,
    validate_path,
)
from orchestrator.submissions.renamed_files import restore_file_names
from orchestrator.submissions.unusable_files import describe_file_type

MAX_BYTES, MAX_FILES = 100 * MIB, 5_000  # excluding ignored files
MAX_BUILT_BYTES, MAX_BUILT_FILES = 300 * MIB, 20_000
MAX_ARCHIVE_BYTES, MAX_LISTED_FILES = 200 * MIB, 100_000  # including ignored files
MAX_NESTING_DEPTH = 3
_MAX_LINK_DEPTH = 8

_ARCHIVE_SUFFIXES = (".zip", ".tar.gz", ".tgz", ".tar")
SOURCE_SUFFIXES = (".py", ".java", ".c", ".cc", ".cpp", ".cxx", ".rs")
IGNORED_FILE_PATTERN = re.compile(
    r"""__MACOSX | __pycache__ | CMakeFiles | Thumbs\.db | desktop\.ini | Icon\r | pyvenv\.cfg
    | \.(DS_Store | localized | git | git(ignore|attributes|keep|hub|modules) | hg | svn | idea | vs
        | vscode | settings | metadata | classpath | project | gradle | venv | conda | tox | tourney
        | ipynb_checkpoints | hypothesis | (mypy|pytest|ruff)_cache)
    | (\._ | \.\# | ~\$).* | .*(~ | \.sw[op] | \.pyc | \.iml | \.dSYM | :Zone\.Identifier)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_IMPORT_PATTERN = re.compile(rb"^(?:from|import) ++(\w++)", re.MULTILINE)
# Only these are ignored, because `python -m venv .` makes the submission root a virtualenv.
_VIRTUALENV_DIRECTORIES = {"bin", "etc", "include", "lib", "lib64", "scripts", "share"}


def read_submission_files(path: Path) -> Files:
    """Read a directory, archive or source file, without ignored files and wrapper directories."""
    return read_listed_files(lambda: _list_entries(path))


def read_listed_files(list_entries: Callable[[], Iterable[ArchiveEntry]]) -> Files:
    """Read one submission from `list_entries()`, which may be a part of a larger archive."""
    try:
        files = _filter_entries(list_entries())
        for _ in range(MAX_NESTING_DEPTH):
            inner_archive = _find_inner_archive(files)
            if inner_archive is None:
                return files
            files = _filter_entries(_list_archive_entries(inner_archive))
    except ARCHIVE_ERRORS as error:
        if isinstance(error, OSError) and error.strerror:
            raise InvalidSubmissionError(
                f"cannot read {error.filename}: {error.strerror}"
            ) from None
        raise InvalidSubmissionError(f"the archive is corrupt or truncated: {error}") from None
    raise InvalidSubmissionError(f"archives are nested {MAX_NESTING_DEPTH} or more levels deep")


def hash_files(files: Files) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(f"{name}\0{len(files[name])}\0".encode())
        digest.update(files[name])
    return digest.hexdigest()


def pack_tar(files: Files) -> bytes:
    """Return a reproducible uncompressed tar of `files`, each with mode 755."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", encoding="utf-8") as archive:
        for name in sorted(files):
            header = tarfile.TarInfo(name)
            header.size, header.mode = len(files[name]), 0o755
            archive.addfile(header, io.BytesIO(files[name]))
    return buffer.getvalue()


def unpack_tar(data: bytes) -> Files:
    """Return all files of an untrusted uncompressed tar, such as a build's output."""
    try:
        entries = _index_entries(list_tar_entries(data, compressed=False))
        return _read_entries(entries, MAX_BUILT_BYTES, MAX_BUILT_FILES)
    except ARCHIVE_ERRORS as error:
        raise InvalidSubmissionError(f"the build output is corrupt: {error}") from None


def _is_archive(name: str) -> bool:
    return restore_file_name(posixpath.basename(name)).lower().endswith(_ARCHIVE_SUFFIXES)


def _find_inner_archive(files: Files) -> bytes | None:
    """Return the only archive among `files`, unless they include code or a manifest."""
    archives = {content for name, content in files.items() if _is_archive(name)}
    has_code = any(
        name.lower().endswith((*SOURCE_SUFFIXES, ".js")) or MANIFEST_PATTERN.fullmatch(name)
        for name in files
    )
    return archives.pop() if len(archives) == 1 and not has_code else None


def _list_entries(path: Path) -> Iterable[ArchiveEntry]:
    if path.is_dir():
        return list_directory_entries(path, _is_ignored_directory)
    entry = create_file_entry(path, path.name)
    if path.is_file() and path.name.lower().endswith(SOURCE_SUFFIXES):
        return [entry]
    if not (path.is_file() and _is_archive(path.name)):
        raise InvalidSubmissionError(
            describe_file_type([path.name])
            or f"{path.name!r} is not a submission: expected a directory, a .zip, a .tar.gz, "
            f"or one source file ({', '.join(SOURCE_SUFFIXES)})"
        )
    if entry.size > MAX_ARCHIVE_BYTES:
        raise InvalidSubmissionError(f"the archive is larger than {MAX_ARCHIVE_BYTES // MIB} MiB")
    return _list_archive_entries(entry.read_content())


def _list_archive_entries(data: bytes) -> Iterable[ArchiveEntry]:
    """Detect the format from `data`: browsers decompress .tar.gz, and `tar -cf g.zip` is a tar."""
    if data.startswith(b"PK"):
        return list_zip_entries(data)
    if data.startswith(b"\x1f\x8b") or data[257:262] == b"ustar":
        return list_tar_entries(data, compressed=data.startswith(b"\x1f\x8b"))
    raise InvalidSubmissionError("the archive's content is neither a zip nor a tar")


def _is_ignored_directory(path: Path) -> bool:
    in_virtualenv = (
        path.name.lower() in _VIRTUALENV_DIRECTORIES and (path.parent / "pyvenv.cfg").exists()
    )
    return in_virtualenv or bool(IGNORED_FILE_PATTERN.fullmatch(path.name))


def _filter_entries(listed_entries: Iterable[ArchiveEntry]) -> Files:
    entries = _index_entries(listed_entries)
    virtualenv_directories = {
        name.lower().removesuffix("pyvenv.cfg") + directory
        for name in entries
        if posixpath.basename(name) == "pyvenv.cfg"
        for directory in _VIRTUALENV_DIRECTORIES
    }
    included_entries = {
        name: entry
        for name, entry in entries.items()
        if not any(map(IGNORED_FILE_PATTERN.fullmatch, name.split("/")))
        and not (
            virtualenv_directories
            and virtualenv_directories.intersection(list_parent_directories(f"{name.lower()}/"))
        )
    }
    if not included_entries:
        raise InvalidSubmissionError("the submission is empty")
    included_entries = _omit_dispensable_entries(included_entries)
    max_files = min(MAX_FILES + len(list_node_packages(included_entries)), MAX_BUILT_FILES)
    files = restore_file_names(_read_entries(included_entries, MAX_BYTES, max_files))
    root = _find_root(files)
    return {name.removeprefix(root): files[name] for name in sorted(files) if name.startswith(root)}


def _omit_dispensable_entries(entries: dict[str, ArchiveEntry]) -> dict[str, ArchiveEntry]:
    """Omit files only where they would get `entries` rejected, so that other hashes are stable."""
    omitted = {
        name
        for name, entry in entries.items()
        if entry.link is not None and is_third_party(name) and not _is_valid_link(name, entries)
    }
    if len(entries) > MAX_FILES or sum(entry.size for entry in entries.values()) > MAX_BYTES:
        omitted |= list_dispensable_files(entries)
    return {name: entry for name, entry in entries.items() if name not in omitted} or entries


def _is_valid_link(name: str, entries: dict[str, ArchiveEntry]) -> bool:
    try:
        _resolve_link(name, entries)
    except InvalidSubmissionError:
        return False
    return True


def _find_root(files: Files) -> str:
    """Return the directory of the only manifest, or else the common directory of `files`."""
    manifests = [name for name in files if MANIFEST_PATTERN.fullmatch(posixpath.basename(name))]
    root = posixpath.commonpath(map(posixpath.dirname, manifests if len(manifests) == 1 else files))
    if len(manifests) != 1:
        root = _exclude_packages_from_root(root, files)
    return root and root + "/"


def _exclude_packages_from_root(root: str, files: Files) -> str:
    """Truncate `root` before the first directory that the Python files import as a package."""
    sources = [content for name, content in files.items() if name.endswith(".py")]
    imported = {
        match[1].decode() for source in sources for match in _IMPORT_PATTERN.finditer(source)
    }
    directories = root.split("/")
    for depth, directory in enumerate(directories):
        if directory in imported and f"{root}/{directory}.py" not in files:
            return "/".join(directories[:depth])
    return root


def _index_entries(listed_entries: Iterable[ArchiveEntry]) -> dict[str, ArchiveEntry]:
    entries = list(islice(listed_entries, MAX_LISTED_FILES + 1))
    if len(entries) > MAX_LISTED_FILES:
        raise InvalidSubmissionError(f"the submission lists more than {MAX_LISTED_FILES:,} files")
    return {validate_path(entry.name): entry for entry in entries}  # the last duplicate wins


def _read_entries(entries: dict[str, ArchiveEntry], max_bytes: int, max_files: int) -> Files:
    """Check the limits, then read `entries`. A link becomes a copy of its target."""
    if len(entries) > max_files:
        raise InvalidSubmissionError(
            f"the submission has {len(entries):,} files; the limit is {max_files:,}"
        )
    check_paths(entries)
    targets = {name: _resolve_link(name, entries) for name in entries}
    size = sum(entries[target].size for target in targets.values())
    if size > max_bytes:
        largest = max(entries, key=lambda name: entries[name].size)
        raise InvalidSubmissionError(
            f"the files total {size / MIB:,.1f} MiB; the limit is {max_bytes // MIB} MiB "
            f"(the largest is {largest!r})"
        )
    # Read in offset order: seeking backward in a compressed tar restarts decompression.
    regular_files = [name for name, entry in entries.items() if entry.link is None]
    contents = {
        name: entries[name].read_content()
        for name in sorted(regular_files, key=lambda n: entries[n].offset)
    }
    return {name: contents[target] for name, target in targets.items()}


def _resolve_link(name: str, entries: dict[str, ArchiveEntry]) -> str:
    target = name
    for _ in range(_MAX_LINK_DEPTH):
        link = entries[target].link
        if link is None:
            return target
        target = posixpath.normpath(posixpath.join(posixpath.dirname(target), normalize_path(link)))
        if target.startswith(("/", "../")) or target == "..":
            raise InvalidSubmissionError(f"the link {name!r} points outside the submission")
        if target not in entries:
            break
    raise InvalidSubmissionError(f"the link {name!r} does not resolve to a file of the submission")
