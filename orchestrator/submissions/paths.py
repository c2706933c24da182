"""Normalizes and validates the untrusted relative paths of a submission's files."""

import re
import unicodedata
from collections.abc import Mapping

from orchestrator.errors import InvalidSubmissionError

_MAX_COMPONENT_BYTES, _MAX_PATH_BYTES, _MAX_DEPTH = 255, 1024, 40


def normalize_path(path: str) -> str:
    """Convert `path` to forward slashes and Unicode NFC."""
    return unicodedata.normalize("NFC", path.replace("\\", "/"))


def validate_path(raw_path: str) -> str:
    """Return the normalized `raw_path`. Raise `InvalidSubmissionError` if it is unsafe to write."""
    path = normalize_path(raw_path[: _MAX_PATH_BYTES + 1])
    components = [part for part in path.split("/") if part not in ("", ".")]
    if re.match(r"/|[A-Za-z]:/", path) or ".." in components:
        raise InvalidSubmissionError(f"the path {raw_path!r:.200} is outside the submission")
    if not components or re.search("[\0\ud800-\udfff]", path):
        raise InvalidSubmissionError(
            f"the path {raw_path!r:.200} is empty, is not UTF-8 or contains a NUL byte"
        )
    if (
        max(len(raw_path), len(path.encode())) > _MAX_PATH_BYTES
        or len(components) > _MAX_DEPTH
        or max(len(part.encode()) for part in components) > _MAX_COMPONENT_BYTES
    ):
        raise InvalidSubmissionError(
            f"the path {raw_path!r:.200} is too long; the limits are {_MAX_PATH_BYTES} bytes, "
            f"{_MAX_DEPTH} components and {_MAX_COMPONENT_BYTES} bytes per component"
        )
    return "/".join(components)


def check_paths(files: Mapping[str, object]) -> None:
    """Raise `InvalidSubmissionError` unless all keys of `files` can be written as files."""
    for path in files:
        if conflicts := files.keys() & list_parent_directories(validate_path(path)):
            raise InvalidSubmissionError(f"{min(conflicts)!r} is both a file and a directory")


def list_parent_directories(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]
