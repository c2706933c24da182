"""Player functions that exceed a limit, approach one, or use a permitted feature."""

import ctypes
import mmap
import os
import signal
import sys
import threading
import time
from pathlib import Path

from rpc_player import get_protocol_fds, write_stdout

MB = 1 << 20
retained = []


def do_nothing(*arguments):
    return True


def burn_cpu(seconds):
    deadline = time.thread_time() + seconds
    while time.thread_time() < deadline:
        pass
    return True


def sleep_for(seconds):
    return not time.sleep(seconds)


def spin_forever():
    burn_cpu(1e9)


def block_forever():
    os.read(os.pipe()[0], 1)


def stop_itself():
    os.kill(os.getpid(), signal.SIGSTOP)


def cause_deadlock():
    lock = threading.Lock()
    with lock, lock:
        pass


def spin_in_thread():
    start_spinning_thread()
    block_forever()


def start_spinning_thread():
    return not threading.Thread(target=spin_forever, daemon=True).start()


def yield_forever():
    while True:
        os.sched_yield()


def ignore_signals():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    spin_forever()


def print_and_sleep():
    while True:
        os.write(2, bytes(1 << 16))
        time.sleep(0.005)


def flood_stderr():
    while True:
        os.write(2, b"noise\n" * 10_000)


def flood_stdout():
    while True:
        write_stdout(b"{x\n" * 20_000)


def write_endless_line():
    while True:
        write_stdout(b"x" * (1 << 16))


def create_long_reply(size):
    return "x" * size


def print_debug_lines():
    print("hi")
    write_stdout(b"hi\n{not a reply}\n[1]\n\n")
    return True


def write_stderr(size):
    sys.stderr.write("first\n" + "x" * size + "\nlast\n")
    return True


def raise_an_error():
    raise KeyError("player bug")


def exit_cleanly():
    sys.exit(0)


def cause_segfault():
    ctypes.string_at(0)


def abort_process():
    os.abort()


def kill_itself():
    os.kill(os.getpid(), signal.SIGKILL)


def recurse_forever():
    recurse_forever()


def close_stdout():
    os.close(get_protocol_fds()[1])
    block_forever()


def close_stdin():
    os.close(get_protocol_fds()[0])
    write_stdout(b"{}\n")
    block_forever()


def close_stderr():
    os.closerange(1, 3)
    return True


def write_to_every_descriptor():
    write = ctypes.CDLL(None).write
    return all(write(fd, b"junk", 4) < 0 for fd in range(5, 1024))


def allocate_memory(megabytes):
    retained.append(b"x" * (megabytes * MB))
    return sleep_for(0.06)


def allocate_forever():
    while True:
        retained.append(b"x" * MB)


def allocate_terabyte():
    bytearray(1 << 40)


def allocate_temporarily():
    len(b"x" * (150 * MB))
    return sleep_for(0.2)


def allocate_read_only_pages():
    """Allocate pages and make them read-only, so that RLIMIT_DATA does not count them."""
    while True:
        pages = mmap.mmap(-1, 8 * MB, mmap.MAP_PRIVATE)
        pages.write(b"x" * (8 * MB))
        retained.append(pages)
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), 8 * MB, mmap.PROT_READ)


def allocate_after_main_thread_exits():
    threading.Thread(target=lambda: sleep_for(0.05) and allocate_forever()).start()
    ctypes.CDLL(None).syscall(93 if os.uname().machine == "aarch64" else 60, 0)


def start_threads():
    """Return the number of threads that started."""
    threading.stack_size(1 << 16)
    for count in range(1000):
        try:
            threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        except RuntimeError:
            return count
    return burn_cpu(0.2) and 1000


def fill_the_disk():
    for number in range(8):
        Path(os.environ["TMPDIR"], str(number)).write_bytes(bytes(8 * MB))
    block_forever()


def make_many_files():
    for number in range(3000):
        Path(os.environ["TMPDIR"], str(number)).touch()
    block_forever()


def write_a_huge_file():
    return Path(os.environ["TMPDIR"], "huge").write_bytes(bytes(40 * MB))


def create_nested_directories():
    """Create directories that are sticky, deeper than PATH_MAX, and without permissions."""
    os.chdir(os.environ["TMPDIR"])
    os.mkdir("sticky", 0o1700)
    Path("sticky/file").touch()
    for _ in range(600):
        os.mkdir("nested-directory")
        os.chdir("nested-directory")
    os.mkdir("closed", 0)
    return True


def list_scratch_directory():
    return os.environ["TMPDIR"], os.listdir(os.environ["TMPDIR"])


def get_identity():
    return {"pid": os.getpid(), "uid": os.getuid(), "environment": dict(os.environ)}


def use_the_standard_library():
    import asyncio
    import shutil
    import sqlite3
    import tempfile
    from concurrent.futures import ThreadPoolExecutor

    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "new").touch()
        Path(directory, "new").unlink()
        shutil.copy("data.txt", f"{directory}/a")
        shutil.copy2("data.txt", f"{directory}/b")
        with sqlite3.connect(f"{directory}/db") as db:
            db.execute("CREATE TABLE t AS SELECT 42")
        [(stored,)] = sqlite3.connect(f"{directory}/db").execute("SELECT * FROM t")
        copied = Path(directory, "b").read_text()
    with ThreadPoolExecutor(8) as threads:
        total = sum(threads.map(abs, range(-4, 0)))
    return [copied, stored, total, asyncio.run(asyncio.sleep(0, "awake"))]


def sample_random_values():
    import random

    import numpy as np

    square = np.ones((200, 200))
    samples = [random.random(), np.random.rand(), np.random.default_rng().random()]
    return [*samples, hash("text"), float((square @ square)[0, 0])]


def retain_deleted_files():
    import tempfile

    for _ in range(10):
        retained.append(tempfile.TemporaryFile())  # noqa: SIM115
        retained[-1].write(bytes(30 * MB))
        time.sleep(0.05)
    block_forever()


def wait_in_disk_sleep_state():
    """Create a CLONE_VFORK thread, which keeps the caller in state D until it exits."""
    libc, flags = ctypes.CDLL(None), 0x100 | 0x800 | 0x4000 | 0x10000
    retained.append(stack := ctypes.create_string_buffer(1 << 16))
    return libc.clone(libc.pause, ctypes.byref(stack, 1 << 15), flags, None)
