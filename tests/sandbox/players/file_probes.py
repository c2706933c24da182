"""Operations on a seat's private copy of the submission, and on its locks."""

import multiprocessing
import os
from pathlib import Path

locks = []


def write_file(path, text):
    Path(path).write_text(text)
    return str(Path(path).absolute())


def read_file(path):
    return Path(path).read_text()


def write_through_link(is_renamed):
    path = Path("large.bin").rename("renamed.bin") if is_renamed else Path("large.bin")
    try:
        return os.open(path, os.O_WRONLY) > 0
    except OSError:
        return "denied"


def create_link():
    return not os.symlink("data.txt", "link")


def fill_working_directory(megabytes):
    for index in range(megabytes):
        Path(f"{index}.bin").write_bytes(bytes(1 << 20))
    multiprocessing.Event().wait(5)


def acquire_lock():
    locks.append(multiprocessing.Lock())
    return locks[-1].acquire(False), locks[-1].acquire(False)
