"""An LRU pool of the running sandbox instances of one worker."""

import contextlib
import os
import resource
import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from sandbox.backends.base import Backend
from sandbox.host.cpu_affinity import reserve_cpu_core
from sandbox.host.process_stats import read_memory_usage
from sandbox.host.resources import read_memory_limit
from sandbox.host.workspace import Workspace
from sandbox.instances.instance import SandboxInstance
from sandbox.instances.program import Program
from sandbox.limits import MB

BASE_CAPACITY = 48  # instances that a pool keeps regardless of their memory
MAX_INSTANCES = 256
IDLE_SECONDS = 120
_MAX_HOST_INSTANCES = 2048  # limits the growth beyond `BASE_CAPACITY`, over all cores
_MEMORY_FRACTION = 1 / 3  # of the memory per core; placement leaves a third of it unreserved
_INSTANCE_OVERHEAD_BYTES = 6 * MB  # the container's shim and kernel objects
_MAX_THREADS = 8
_MIN_OPEN_FILES = 10_240  # the maximum on macOS

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class InstancePool:
    """Reuses instances across games. Use it as a context manager."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._cpus: list[int] = []
        self._core_reservation = contextlib.ExitStack()
        self.workspace = Workspace()
        self.waiting_seconds = 0.0  # spent starting and closing instances
        self._instances: dict[Hashable, SandboxInstance] = {}
        self._last_used: dict[Hashable, float] = {}
        self._sizes: dict[Hashable, int] = {}  # estimated bytes of each instance, when idle
        core_count = os.cpu_count() or 1  # the affinity mask of a pinned worker has one core
        host_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        self._budget_bytes = _MEMORY_FRACTION * (read_memory_limit() or host_bytes) / core_count
        self._max_count = _MAX_HOST_INSTANCES // core_count
        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft_limit < _MIN_OPEN_FILES:  # each seat needs three
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(_MIN_OPEN_FILES, hard_limit % (1 << 63)), hard_limit)
            )

    @property
    def capacity(self) -> int:
        """The number of instances to keep, given the mean memory of the running ones."""
        sizes = [self._sizes[key] for key in self._instances]
        fitting_count = int(self._budget_bytes * len(sizes) / sum(sizes)) if sizes else 0
        return min(MAX_INSTANCES, max(BASE_CAPACITY, min(fitting_count, self._max_count)))

    def pin_to_core(self) -> None:
        """Pin this thread and later instances to one core, if one is free."""
        self._cpus = self._cpus or self._core_reservation.enter_context(reserve_cpu_core())

    def acquire_instances(
        self, program_factories: Mapping[K, Callable[[], Program]], memory_mb: int
    ) -> dict[K, SandboxInstance]:
        """Return an instance for each key, starting it from its program if none is running."""
        pool_keys = {key: (key, memory_mb) for key in program_factories}
        now = time.monotonic()
        self._last_used.update(dict.fromkeys(pool_keys.values(), now))
        missing_keys = [key for key in program_factories if pool_keys[key] not in self._instances]
        idle_keys = sorted(
            (key for key in self._instances if self._last_used[key] < now),
            key=self._last_used.__getitem__,
        )
        required_count = len(self._instances) + len(missing_keys)
        excess_count = max(0, required_count - self.capacity)
        self._close_instances(
            [
                *idle_keys[:excess_count],
                *(k for k in idle_keys[excess_count:] if now - self._last_used[k] > IDLE_SECONDS),
            ]
        )

        def start_instance(key: K) -> None:
            program = program_factories[key]()
            instance = SandboxInstance(self.backend, self.workspace, program, memory_mb, self._cpus)
            self._sizes[pool_keys[key]] = (
                _INSTANCE_OVERHEAD_BYTES
                + read_memory_usage(instance.supervisor_pid or 0).private_bytes
                + sum(map(len, program.files.values()))  # the workspace may be a tmpfs
            )
            self._instances[pool_keys[key]] = instance

        _run_concurrently(start_instance, missing_keys)
        self.waiting_seconds += time.monotonic() - now
        return {key: self._instances[pool_keys[key]] for key in program_factories}

    def discard_instances(self) -> None:
        """Close every instance, for example after a failure that leaves their state unknown."""
        self._close_instances(list(self._instances))

    def _close_instances(self, pool_keys: Iterable[Hashable]) -> None:
        _run_concurrently(SandboxInstance.close, [self._instances.pop(key) for key in pool_keys])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            self._core_reservation.close()
            self.discard_instances()
        finally:
            self.workspace.close()


def _run_concurrently(function: Callable[[T], None], items: Sequence[T]) -> None:
    """Call `function` on each item in threads: Docker calls mostly wait for the daemon."""
    if len(items) > 1:
        with ThreadPoolExecutor(_MAX_THREADS) as executor:
            list(executor.map(function, items))
    elif items:
        function(items[0])
