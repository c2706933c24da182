"""Import the installed packages that a submission names into the supervisor, before any fork.

Credentials, Landlock and seccomp apply per thread. Each import runs in a confined thread that
cannot read the submission, and its modules remain after that thread exits. An import cannot be
undone, so after any error the host replaces the supervisor.
"""

import faulthandler
import gc
import os
import re
import resource
import sys
import time
from contextlib import suppress

from sandbox.control_protocol import Imported, ImportLimits
from sandbox.supervisor.confinement import Confinement
from sandbox.supervisor.import_seeding import track_unseeded_generators

_POLL_SECONDS = 0.05
_THREAD_EXIT_SECONDS = 2
# Wall-clock backstop for C code that holds the GIL. It is below the host's reply timeout.
_WATCHDOG_SECONDS = 90
# RLIMIT_DATA counts untouched reservations, such as OpenBLAS's buffers, so it is only a backstop.
_RESERVED_BYTES = 1 << 30
_MAX_DESCRIPTORS = 1024
_SHARED_MAPPING = re.compile(rb"^\S+ ...s .*$", re.MULTILINE)
# glibc maps this read-only table, of the runtime, with MAP_SHARED.
_GCONV_CACHE = b"/gconv-modules.cache"


class Importer:
    """Must be created in the importing process, before chroot hides /proc."""

    def __init__(self, limits: ImportLimits) -> None:
        self._limits = limits
        self._status_fd = os.open("/proc/self/status", os.O_RDONLY)
        self._maps_fd = os.open("/proc/self/maps", os.O_RDONLY)
        self._used_seconds = 0.0
        self._used_bytes = 0
        self._module_names: set[str] = set()
        self._checked_directories: set[str] = set()

    def import_name(self, name: str, confinement: Confinement | None) -> Imported:
        """Run `import MODULE`, or `from MODULE import ATTRIBUTE` for "MODULE:ATTRIBUTE"."""
        module_name, _, attribute = name.partition(":")
        module = sys.modules.get(module_name)
        if module and (not attribute or attribute in getattr(module, "__dict__", ())):
            return Imported(self._used_bytes)
        old_modules, old_resources = set(sys.modules), self._list_resources()
        thread_count = self._read_status("Threads")
        limits = {
            resource.RLIMIT_NOFILE: _MAX_DESCRIPTORS,
            resource.RLIMIT_DATA: (self._read_status("VmData") << 10)
            + self._limits.memory_bytes
            + _RESERVED_BYTES,
        }
        old_limits = {resource_id: resource.getrlimit(resource_id) for resource_id in limits}
        for resource_id, soft_limit in limits.items():
            with suppress(ValueError):  # the hard limit is lower already
                resource.setrlimit(resource_id, (soft_limit, old_limits[resource_id][1]))
        faulthandler.dump_traceback_later(_WATCHDOG_SECONDS, exit=True)
        if error := self._run_thread(module_name, attribute, confinement):
            return error
        faulthandler.cancel_dump_traceback_later()
        for resource_id, old_limit in old_limits.items():
            resource.setrlimit(resource_id, old_limit)
        os.umask(0o022)
        sys.stdout.flush()

        deadline = time.monotonic() + _THREAD_EXIT_SECONDS
        while self._read_status("Threads") > thread_count:  # `join` returns before a task exits
            if time.monotonic() > deadline:
                return Imported(error="the import left a thread running")
            time.sleep(0.001)
        if changed := self._list_resources() ^ old_resources:
            return Imported(error=f"the import changed {min(changed)}")
        self._module_names |= sys.modules.keys() - old_modules
        gc.freeze()
        return Imported(self._used_bytes)

    def _run_thread(
        self, module_name: str, attribute: str, confinement: Confinement | None
    ) -> Imported | None:
        """Return the error, if the import raises or exceeds a limit."""
        import threading  # its fork handler slows every seat, so load it only when needed

        errors: list[str] = []

        def run_import() -> None:
            try:
                if confinement:
                    confinement.apply_to_thread(self._limits.seccomp)
                with track_unseeded_generators():
                    _import_if_installed(module_name, attribute)
            except BaseException as error:
                errors.append(f"{type(error).__name__}: {error}"[:500])

        thread = threading.Thread(target=run_import, daemon=True)
        base_bytes = (self._read_status("RssAnon") << 10) - self._used_bytes
        cpu_seconds = time.process_time()
        thread.start()
        is_running = True
        while is_running:
            poller_seconds = time.thread_time()
            thread.join(_POLL_SECONDS)
            is_running = thread.is_alive()
            elapsed = time.process_time() - cpu_seconds
            cpu_seconds += elapsed
            # Waiting for a CPU is not counted: a poll adds CPU time, or its interval if blocked.
            is_blocked = is_running and elapsed - (time.thread_time() - poller_seconds) < 0.001
            self._used_seconds += _POLL_SECONDS if is_blocked else elapsed
            self._used_bytes = max(0, (self._read_status("RssAnon") << 10) - base_bytes)
            if self._used_seconds > self._limits.seconds:
                return Imported(
                    error=f"imports exceeded {self._limits.seconds:g} s", is_limit_exceeded=True
                )
            if self._used_bytes > self._limits.memory_bytes:
                message = f"imports exceeded {self._limits.memory_bytes} bytes"
                return Imported(error=message, is_limit_exceeded=True)
        return Imported(error=errors[0]) if errors else None

    def _read_status(self, field: str) -> int:
        return int(_read_file(self._status_fd).partition(f"\n{field}:".encode())[2].split()[0])

    def _list_resources(self) -> set[str]:
        """Return the open descriptors and shared mappings of this process."""
        mappings = _SHARED_MAPPING.findall(_read_file(self._maps_fd))
        resources = {
            f"shared mapping {mapping!r}"
            for mapping in mappings
            if not mapping.endswith(_GCONV_CACHE)
        }
        for fd in range(_MAX_DESCRIPTORS):
            with suppress(OSError):
                resources.add(f"descriptor {fd} (inode {os.fstat(fd).st_ino})")
        return resources

    def unload_shadowed_modules(self, directories: list[str]) -> None:
        """Drop imported dependencies that a module or package in `directories` would shadow."""
        if not self._module_names or self._checked_directories.issuperset(directories):
            return
        self._checked_directories.update(directories)
        for directory in directories:  # a confined import would have cached it as empty
            sys.path_importer_cache.pop(os.path.normpath(directory), None)
        shadowing = {
            entry.removesuffix(".py")
            for directory in filter(os.path.isdir, directories)
            for entry in os.listdir(directory)
            if entry.endswith(".py") or os.path.isfile(f"{directory}/{entry}/__init__.py")
        }
        shadowed = {name for name in self._module_names if name.partition(".")[0] in shadowing}
        self._module_names -= shadowed
        for name in shadowed:
            sys.modules.pop(name, None)


def _read_file(fd: int) -> bytes:
    os.lseek(fd, 0, os.SEEK_SET)
    return b"".join(iter(lambda: os.read(fd, 1 << 16), b""))


def _import_if_installed(module_name: str, attribute: str) -> None:
    try:
        __import__(module_name, fromlist=[attribute] if attribute else [])
    except ModuleNotFoundError as error:  # the seat that needs the module reports it
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
