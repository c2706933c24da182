"""Packages that a submission names are imported before the fork, confined and bounded."""

import contextlib

import pytest

from sandbox import limits
from sandbox.control_protocol import Job
from sandbox.instances.instance import SandboxInstance
from sandbox.instances.program import Program
from sandbox.limits import MB, Limits
from sandbox.session.game_session import GameSession
from tests.sandbox.harness import PLAYER_FILES

EVALUATOR = b"import os, sys\ndef evaluate(code): return eval(code)"
RECORD_PID = "import os; importer_pid = os.getpid()\n"
# The importer runs in another process, so only the imported package can patch it.
SHORTEN_THREAD_TIMEOUT = "import sandbox.supervisor.importer as i; i._THREAD_EXIT_SECONDS = 0.05\n"


@pytest.fixture(autouse=True)
def clear_import_cache(monkeypatch):
    """Clear the cache, because these tests reuse package names for different sources."""
    monkeypatch.setattr("sandbox.instances.instance._accepted_imports", {})


@contextlib.contextmanager
def open_seats(harness, packages, imports=None, files=None, seeds=(1,), **limit_values):
    """Yield the instance, a function that evaluates code in a seat, and the seats."""
    support = {f"{name}.py": source.encode() for name, source in packages.items()}
    support |= {"rpc_player.py": PLAYER_FILES["rpc_player.py"], "evaluator.py": EVALUATOR}
    program = Program(files or {}, support, imports=imports or list(packages))
    seat_limits = Limits(move_seconds=20, **limit_values)
    instance = SandboxInstance(
        harness.pool.backend, harness.pool.workspace, program, seat_limits.group_memory_mb
    )
    jobs = [(instance, Job(call=("rpc_player:open_seat",)))] * len(seeds)
    with contextlib.closing(instance), GameSession(jobs, seeds, seat_limits) as session:
        session.exchange_lines(range(len(seeds)), [b"{}\n"] * len(seeds))

        def evaluate(code, seat=0):
            return harness.call_function(session, seat, "evaluator.evaluate", code)

        yield instance, evaluate, session.seats


def is_preloaded(evaluate, name):
    return evaluate(f"__import__('{name}').importer_pid != os.getpid()")


def test_importer_confines_import_and_hides_submission(harness):
    source = f"""{RECORD_PID}
import runpy, socket, sys
submission = os.path.dirname(os.path.dirname(__file__)) + "/submission"
sys.path.append(submission)
succeeded = []
for attempt in [
    "import student_plugin",
    "runpy.run_path(submission + '/student_plugin.py')",
    "open(submission + '/../scratch/0-file', 'w').close()",
    "socket.socket().close()",
    "os.fork() or os._exit(0)",
    "os.execv('/bin/true', ['true'])",
    "os.chroot('/')",
]:
    try:
        exec(attempt)
        succeeded.append(attempt)
    except (OSError, ImportError):
        pass
"""
    files = {"student_plugin.py": b""}
    with open_seats(harness, {"library": source}, files=files) as (_, evaluate, _):
        assert is_preloaded(evaluate, "library")
        assert evaluate("__import__('library').succeeded") == []
        assert evaluate("bool(__import__('student_plugin'))")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (f"{SHORTEN_THREAD_TIMEOUT}import threading as t; t.Timer(60, print).start()", "thread"),
        ("file = open(__file__)", "descriptor"),
        (
            "import ctypes\nwith open(__file__) as file:\n"
            "    ctypes.CDLL(None).mmap(None, 1, 1, 1, file.fileno(), None)",
            "shared mapping",
        ),
        ("os.environ['TMPDIR']", "KeyError"),
        ("'TMPDIR' in os.environ or os._exit(1)", "exited unexpectedly"),
    ],
    ids=["thread", "descriptor", "mapping", "exception", "exit"],
)
def test_importer_leaves_rejected_package_to_seats(harness, source, reason):
    packages = {"first": RECORD_PID, "rejected": RECORD_PID + source, "last": RECORD_PID}
    with open_seats(harness, packages) as (instance, evaluate, _):
        assert reason in instance.rejected_imports["rejected"]
        assert [is_preloaded(evaluate, name) for name in packages] == [True, False, True]


@pytest.mark.parametrize(
    "source",
    ["while True: pass", "import time; time.sleep(60)", f"data = b'x' * {40 * MB}"],
    ids=["cpu", "sleep", "memory"],
)
def test_importer_enforces_limits(harness, source, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_SECONDS", 0.4)
    monkeypatch.setattr(limits, "IMPORT_BYTES", 20 * MB)
    with open_seats(harness, {"first": RECORD_PID, "large": source}) as (instance, evaluate, _):
        assert "exceeded" in instance.rejected_imports["large"]
        assert evaluate("['first' in sys.modules, 'large' in sys.modules]") == [True, False]


def test_importer_unloads_dependency_shadowed_by_submission(harness):
    packages = {"library": "import dependency", "dependency": "owner = 'installed'"}
    files = {"dependency/__init__.py": b"owner = 'submission'"}
    with open_seats(harness, packages, ["absent.module", "library"], files) as (
        instance,
        evaluate,
        _,
    ):
        assert not instance.rejected_imports
        assert evaluate("__import__('dependency').owner") == "submission"


def test_importer_seeds_generators_per_seat(harness):
    source = f"""{RECORD_PID}
import numpy, random
unseeded, fixed = random.Random(), random.Random(5)
numpy_unseeded, numpy_fixed = numpy.random.default_rng(), numpy.random.default_rng(5)
def draw():
    return [random.random(), numpy.random.rand(), numpy.random.default_rng().random(),
            unseeded.random(), numpy_unseeded.random(), fixed.random(), numpy_fixed.random()]
"""
    with open_seats(harness, {"library": source}, seeds=[1, 1, 2]) as (_, evaluate, _):
        assert is_preloaded(evaluate, "library")
        first, same, other = (evaluate("__import__('library').draw()", seat) for seat in range(3))
    assert first == same
    assert [a == b for a, b in zip(first, other, strict=True)] == [False] * 5 + [True] * 2


def test_imported_memory_counts_once_until_copied(harness):
    source = f"""
import time
data = bytearray(b"x") * {60 * MB}
def compute(overwrite):
    for index in range(0, len(data) * overwrite, 4096):
        data[index] = 0
    deadline = time.process_time() + 0.25
    while time.process_time() < deadline:
        pass
    return True
"""
    options = {"seeds": range(3), "memory_mb": 50, "group_memory_mb": 150}
    with open_seats(harness, {"library": source}, **options) as (instance, evaluate, seats):
        assert instance.imported_bytes > 60 * MB
        assert all(evaluate("__import__('library').compute(False)", seat) for seat in range(3))
        evaluate("__import__('library').compute(True)")
        assert [seat.status for seat in seats] == ["memory", "ok", "ok"]
