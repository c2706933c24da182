"""Make the pools and locks of the standard library work in a seat, which is one process."""

import importlib
import os
from typing import Any

from sandbox.supervisor.import_hooks import call_after_import


def install_patches() -> None:
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # it would take working locks to mean it can fork
    for name, patch in _PATCHES.items():
        call_after_import(name, patch)


def import_patched_modules() -> None:
    """Apply all patches now, while the package `sandbox` is importable."""
    for name in _PATCHES:
        importlib.import_module(name)


def _patch_executor(module: Any) -> None:
    from sandbox.supervisor.pools import InlineExecutor

    module.ProcessPoolExecutor = InlineExecutor


def _patch_pool(module: Any) -> None:
    from sandbox.supervisor.pools import InlinePool

    def create_pool(cls: type, *args: Any, **kwargs: Any) -> object:
        is_thread_pool = issubclass(cls, module.ThreadPool)
        return object.__new__(cls) if is_thread_pool else InlinePool(*args, **kwargs)

    module.Pool.__new__ = staticmethod(create_pool)  # `ThreadPool` needs the name `Pool`


def _patch_semaphores(module: Any) -> None:
    from sandbox.supervisor.shared_objects import ThreadSemLock

    module._multiprocessing.SemLock = ThreadSemLock


def _patch_manager(module: Any) -> None:
    from sandbox.supervisor.shared_objects import InlineManager

    module.SyncManager = InlineManager


def _patch_heap(module: Any) -> None:
    module.Arena._dir_candidates = []  # TMPDIR instead of /dev/shm


_PATCHES = {
    "concurrent.futures.process": _patch_executor,
    "multiprocessing.heap": _patch_heap,
    "multiprocessing.managers": _patch_manager,
    "multiprocessing.pool": _patch_pool,
    "multiprocessing.synchronize": _patch_semaphores,
}
