"""The stack limit of a seat's main thread."""

import posixpath
from collections.abc import Collection, Mapping

from sandbox.limits import DEFAULT_STACK_BYTES, MB

_MAX_MEMORY_MB = 4096  # also stands for no limit
_THREAD_SYMBOLS = b"pthread_create", b"thrd_create", b"_M_start_thread", b"GOMP_", b"libtbb"


def list_resizable_programs(files: Mapping[str, bytes]) -> list[str]:
    """List the executables for which a larger RLIMIT_STACK affects only the main thread.

    By default glibc gives each thread a stack of that size, and RLIMIT_DATA counts it in full.
    """
    return [
        path
        for path, content in files.items()
        if content.startswith(b"\x7fELF")
        and (
            b"pthread_setattr_default_np" in content
            or not any(symbol in content for symbol in _THREAD_SYMBOLS)
        )
    ]


def compute_stack_bytes(
    argv: tuple[str, ...], memory_mb: int, resizable_programs: Collection[str]
) -> int:
    """Stay below `memory_mb`, so that infinite recursion is reported as a stack overflow."""
    memory_bytes = min(memory_mb or _MAX_MEMORY_MB, _MAX_MEMORY_MB) * MB
    if argv[:1] == ("java",):  # its heap may take three quarters
        return max(DEFAULT_STACK_BYTES, memory_bytes // 8)
    if not argv or posixpath.normpath(argv[0]) in resizable_programs:
        return max(DEFAULT_STACK_BYTES, memory_bytes // 2)
    return DEFAULT_STACK_BYTES
