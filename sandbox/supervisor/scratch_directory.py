"""Measure and remove a player's scratch directory, whatever its depth and permissions."""

import contextlib
import os


def format_tmpfs_options(total_bytes: int) -> str:
    return f"mode=733,size={total_bytes},nr_inodes={total_bytes // 4096}"


def count_unlinked_bytes(pid: int) -> int:
    """Return the size of the deleted files that `pid` holds open, if /proc is visible."""
    sizes = {}
    with contextlib.suppress(OSError):
        for entry in os.scandir(f"/proc/{pid}/fd"):
            if not (file := entry.stat()).st_nlink:
                sizes[file.st_ino] = file.st_blocks * 512
    return sum(sizes.values())


def exceeds_quota(directory: str, max_bytes: int, max_files: int) -> bool:
    """Return whether `directory` exceeds `max_bytes` or `max_files`, or is unreadable."""
    used_bytes = file_count = 0
    directories = [directory]
    while directories:
        try:
            with os.scandir(directories.pop()) as entries:
                for entry in entries:
                    file_count += 1
                    used_bytes += entry.stat(follow_symlinks=False).st_blocks * 512
                    if used_bytes > max_bytes or file_count > max_files:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        directories.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):  # removed concurrently by the seat
            continue
        except OSError:
            return True
    return False


def empty_directory(directory: str) -> None:
    """Delete the contents of `directory`. Subdirectories move up to keep paths short."""
    pending = _delete_files(directory)
    while pending:
        current = pending.pop()
        for subdirectory in _delete_files(current):
            pending.append(f"{directory}/{os.urandom(8).hex()}")
            os.rename(subdirectory, pending[-1])
        os.rmdir(current)


def _delete_files(directory: str) -> list[str]:
    """Delete the files in `directory`, and return its subdirectories, made accessible."""
    subdirectories = []
    for entry in list(os.scandir(directory)):
        if entry.is_dir(follow_symlinks=False):
            with contextlib.suppress(PermissionError):  # only for root, which ignores the mode
                os.chmod(entry.path, 0o700)
            subdirectories.append(entry.path)
        else:
            os.unlink(entry.path)
    return subdirectories
