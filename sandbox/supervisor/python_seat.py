"""The request loop of a Python seat. It redirects `print` to stderr."""

import fcntl
import importlib
import os
import sys
import traceback
from functools import cache
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from msgspec import Struct

from sandbox.control_protocol import Job
from sandbox.supervisor import name_collisions
from sandbox.supervisor.seeding import seed_generators

_RETAINED_MODULES = "__main__", "engines", "sandbox"  # see `name_collisions`


class EntryPoint(Struct, frozen=True):
    open_seat: Any
    directories: list[str]  # to import from
    shadowed_modules: list[str]  # loaded modules that a file of the submission replaces
    colliding_paths: dict[str, str]
    script_path: str
    main_module: ModuleType


def import_object(name: str) -> Any:
    """Return the object that "module:attribute" names."""
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(module), attribute)


@cache
def resolve_entry_point(job: Job, home: str) -> EntryPoint:
    """Return the job's function and the state of the import system that its player expects.

    This reads only file names, so a supervisor can safely call it once for all of its seats.
    """
    open_seat = import_object(job.call[0])
    directories = list(dict.fromkeys([os.path.normpath(f"{home}/{job.path}"), home]))
    PathFinder.find_spec("-", directories)  # populates the directory caches
    files = os.listdir(directories[0]) if os.path.isdir(directories[0]) else []
    names = [name[:-3] for name in files if name.endswith(".py")]
    return EntryPoint(
        open_seat,
        directories,
        [name for name in names if name in sys.modules and name not in _RETAINED_MODULES],
        name_collisions.find_colliding_paths(directories),
        f"{directories[0]}/{job.main_module.replace('.', '/') or 'player'}.py",
        _create_main_module(job.main_module),
    )


def _create_main_module(target_name: str) -> ModuleType:
    """Return a `__main__` with the attributes of the player's module, as pickled classes need."""

    def get_attribute(name: str) -> Any:
        if target_name not in sys.modules or name == "__path__":
            raise AttributeError(f"module '__main__' has no attribute '{name}'")
        return getattr(sys.modules[target_name], name)

    module = ModuleType("__main__")
    vars(module)["__getattr__"] = get_attribute
    return module


def _prepare_imports(job: Job, home: str) -> Any:
    """Make the submission in `home` importable, and return the job's function."""
    entry_point = resolve_entry_point(job, home)
    sys.path[:0] = entry_point.directories
    sys.argv = [entry_point.script_path]
    sys.modules["__main__"] = entry_point.main_module
    if "sandbox" in entry_point.colliding_paths:
        name_collisions.unload_sandbox_package()
    if "engines" in entry_point.colliding_paths and "engines" in sys.modules:
        name_collisions.merge_engines_package(entry_point.colliding_paths["engines"])
    for name in entry_point.shadowed_modules:  # the submission's modules take priority
        del sys.modules[name]
    return entry_point.open_seat


def serve_requests(job: Job, home: str, seed: int) -> int:
    """Reply to requests until the game ends, and return the exit status.

    `job.call` receives the first line. It returns the reply, and a function that maps each later
    line to its reply, or to no bytes for the last line.
    """
    request_fd, reply_fd = os.dup(0), os.dup(1)
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    sys.breakpointhook = _start_debugger if job.debug else _skip_breakpoint
    seed_generators(seed)
    open_seat = _prepare_imports(job, home)
    read, write = os.read, os.write
    try:
        reply, respond = open_seat(_read_line(request_fd, b""), *job.call[1:])
        while reply:
            sent_bytes = write(reply_fd, reply)
            while sent_bytes < len(reply):
                sent_bytes += write(reply_fd, reply[sent_bytes:])
            line = read(request_fd, 4096)
            reply = respond(line if line[-1:] == b"\n" else _read_line(request_fd, line))
    except SystemExit as exit_request:
        print(f"The player called exit({exit_request.code!r}).")
        return (
            exit_request.code
            if isinstance(exit_request.code, int)
            else int(exit_request.code is not None)
        )
    except BaseException as error:
        _print_traceback(error)
        return 1
    finally:
        sys.stderr.flush()
    return 0


def _read_line(fd: int, prefix: bytes) -> bytes:
    """Read to the end of the line. Requests are not pipelined, so no read passes it."""
    parts = [prefix]
    while not parts[-1].endswith(b"\n"):
        parts.append(os.read(fd, 1 << 16))
        if not parts[-1]:
            os._exit(0)
    return b"".join(parts)


def _print_traceback(error: BaseException) -> None:
    """Print the traceback of `error` without the frames of the SDK and the sandbox."""
    report = traceback.TracebackException.from_exception(error)
    internal_prefixes = (
        name_collisions.SUPPORT_DIRECTORY,
        "<frozen ",
        os.path.dirname(importlib.__file__),
    )
    report.stack[:] = [
        frame for frame in report.stack if not frame.filename.startswith(internal_prefixes)
    ]
    sys.stderr.writelines(report.format())


def _skip_breakpoint() -> None:
    print("breakpoint() is skipped; to stop there, play with --sandbox none --no-limits")


_debuggers: list[Any] = []


def _start_debugger() -> None:
    """Open pdb on the terminal, unless another seat holds the terminal lock."""
    import pdb

    if not _debuggers:
        try:
            tty_input = open("/dev/tty")  # noqa: SIM115 - holds the lock
            fcntl.flock(tty_input, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            print("breakpoint() is skipped: there is no terminal, or another seat has it")
            return
        tty_output = open("/dev/tty", "w", buffering=1)  # noqa: SIM115
        _debuggers.append(pdb.Pdb(stdin=tty_input, stdout=tty_output, nosigint=True, readrc=False))
    _debuggers[0].set_trace(sys._getframe(1))
