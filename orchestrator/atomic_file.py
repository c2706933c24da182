"""Replace a file atomically, so that a reader sees either the old or the new content."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, then sync that file and rename it to `path`.

    If the block raises, `path` is unchanged and the temporary file is removed.
    """
    temporary_path = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        yield temporary_path
        with temporary_path.open("rb") as stream:
            os.fsync(stream.fileno())
        temporary_path.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary_path)):
            error.filename = str(path)  # a failed write names no file
        raise
    finally:
        with suppress(OSError):  # on a read-only file system, this fails even for a missing file
            temporary_path.unlink()
