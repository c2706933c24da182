"""Part of a Python player. Each function returns a value that the test compares."""

import argparse
import json
import logging
import multiprocessing
import pickle
import random
import sqlite3
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path


def check_arguments():
    parser = argparse.ArgumentParser()
    parser.add_argument("--depth", default=3)
    return [parser.parse_args().depth, parser.prog]


def check_main_module():
    return pickle.loads(b"c__main__\nBot\n.").__name__


def check_log_file():
    logging.basicConfig(filename="bot.log", format="%(message)s")
    logging.warning("new")
    return Path("bot.log").read_text()


def check_write_beside_source():
    directory = Path(__file__).resolve().parent / "output"
    directory.mkdir()
    return sqlite3.connect(directory / "state.db").execute("create table t (x)").fetchall()


def check_data_files():
    return [Path(name).read_text() for name in ("weights.txt", "code/weights.txt", "README.md")]


def check_temporary_file():
    with tempfile.NamedTemporaryFile() as file:
        return file.write(b"abc")


def check_recursion():
    sys.setrecursionlimit(10**6)
    count_down = cache(lambda depth: depth and count_down(depth - 1) + 1)
    return count_down(50_000)


def check_thread_pool():
    with ThreadPool(2) as pool:
        return pool.map(abs, [-1, -2])


def check_process_pool():
    values = [1, 2]
    with multiprocessing.Pool(2) as pool:
        popped, failed = pool.apply(list.pop, [values]), pool.apply_async(int, ["x"])
        return [pool.starmap(pow, [(2, 3)]), popped, values, failed.successful()]


def check_executor():
    with ProcessPoolExecutor() as executor:
        futures = [executor.submit(abs, -value) for value in range(3)]
        return sorted(future.result() for future in as_completed(futures))


def append_value(values):
    values.append(1)


def check_shared_objects():
    counter, queue = multiprocessing.Value("i", 1), multiprocessing.Queue()
    with counter.get_lock(), counter.get_lock(), multiprocessing.Manager() as manager:
        values = manager.list()
        multiprocessing.Pool().map(append_value, [values, values])
        queue.put(counter.value)
    return [list(values), queue.get(), multiprocessing.Event().wait(0.001)]


def check_own_packages():
    from engines import DEPTH, search
    from sandbox import board

    return [search.NAME, DEPTH, board.NAME]


def check_random():
    return [random.Random().random(), random.Random().random()]


def print_results():
    checks = {name: value for name, value in globals().items() if name.startswith("check_")}
    print(json.dumps({name.removeprefix("check_"): check() for name, check in checks.items()}))
