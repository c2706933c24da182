"""The resource limits of a seat."""

from typing import Annotated

from msgspec import Meta, Struct

Seconds = Annotated[float, Meta(ge=0, le=1e7)]
Megabytes = Annotated[int, Meta(ge=0, le=1 << 24)]

MB = 1 << 20
MAX_LINE_BYTES = 4 * MB
LOG_END_BYTES = 32 << 10  # retained at both the head and the tail of a log
MAX_THREADS = 128
MAX_OPEN_FILES = 128
SCRATCH_BYTES = 32 * MB
SCRATCH_FILES = 1000
GROUP_SCRATCH_BYTES = 256 * MB
COPIED_BYTES = 4 * MB  # of the submission, in a seat's private working directory
COPIED_ENTRIES = 256
DEFAULT_STACK_BYTES = 8 * MB
IMPORT_SECONDS = 20.0  # for all packages that are imported before the fork
IMPORT_BYTES = 512 * MB


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """The configurable limits. 0 disables a limit. Field names are hashed into game ids."""

    move_seconds: Seconds = 2.0
    game_seconds: Seconds = 600.0
    start_seconds: Seconds = 10.0
    memory_mb: Megabytes = 512
    group_memory_mb: Megabytes = 4096
