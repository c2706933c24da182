"""The messages between the host and a supervisor, and their framing on a Unix socket."""

import array
import socket
import struct
from collections.abc import Sequence
from enum import StrEnum

import msgspec
from msgspec import Struct

MAX_JOBS_PER_MESSAGE = 64  # Linux passes at most 253 descriptors per message
SEED_BYTES = 8  # the first bytes on a seat's stdin; also its signal to start
PID_PLACEHOLDER = 0x7EADBEEF  # in a compiled seccomp filter: the seat's pid
CLOCK_PLACEHOLDER = 0xFEADBEE8  # likewise: its CPU clock id, without the clock type bits
CHROOT_DIRECTORY = "/jail"  # in a container, the root directory of the seats


class IsolationMode(StrEnum):
    """How a supervisor is isolated from the host."""

    CONTAINER = "container"
    NAMESPACES = "namespaces"
    LANDLOCK = "landlock"  # no namespaces, so /proc is visible
    OFF = "off"  # no confinement at all


class ExitReason(StrEnum):
    """Why a process was killed without a request from the host."""

    SCRATCH_QUOTA = "scratch_quota"
    CONTAINER_OOM = "container_oom"
    HOST_OOM = "host_oom"


class Message(Struct, tag=True, array_like=True):
    pass


class ImportLimits(Struct, frozen=True, array_like=True):
    """The limits of all `Import` requests to one supervisor together."""

    seccomp: bytes
    seconds: float  # CPU time plus blocked time
    memory_bytes: int


class Configure(Message):
    """The host's first message."""

    isolation_mode: IsolationMode
    directory: str  # holds submission/, support/ and scratch/
    readable_paths: list[str]  # the runtime; empty for a staff image, all of which is readable
    seccomp: bytes
    scratch_bytes: int  # for one seat
    scratch_files: int
    total_scratch_bytes: int  # for all seats together
    cpus: Sequence[int]
    tools: Sequence[str]
    preload: Sequence[str]
    prepare: Sequence[str]  # a trusted "module:function" and its arguments, called before any fork
    import_limits: ImportLimits | None  # None if no `Import` will follow


class Ready(Message):
    landlock_abi: int
    has_seat_uids: bool
    missing_tools: list[str]


class Import(Message):
    """Import a name that a submission chose. The reply is `Imported`."""

    name: str


class Imported(Message):
    """After an `error`, the supervisor exits."""

    total_bytes: int = 0  # anonymous memory that all imports so far have added
    error: str | None = None
    is_limit_exceeded: bool = False


class Job(Struct, frozen=True, array_like=True):
    """What one process runs: a command, a Python player or a build."""

    argv: tuple[str, ...] = ()
    call: tuple[str, ...] = ()  # "module:function" and its arguments; see `python_seat`
    path: str = ""  # the import directory, relative to the submission
    build: str = ""
    debug: bool = False  # whether the process may use the terminal
    main_module: str = ""  # the module that `__main__` and `sys.argv` of a `call` stand for
    stack_bytes: int = 0  # of the main thread; 0 keeps the supervisor's limit


class CopyPlan(Struct, frozen=True, array_like=True):
    """The content of a seat's private copy of the submission. All paths are relative."""

    directories: list[str]  # parents first
    files: list[tuple[str, int]]  # with the number of bytes to copy
    links: list[str]  # to the read-only originals
    aliases: list[tuple[str, str]]  # links within the copy, with their targets
    working_directory: str


class Spawn(Message):
    """Start processes. Carries three pipes per job; each process sends `Spawned` once confined."""

    jobs: list[tuple[int, Job]]  # with their seat numbers
    data_bytes: int
    copy_plan: CopyPlan | None = None  # None if the seats run in the read-only submission


class Spawned(Message):
    seat: int
    pid: int  # in the supervisor's pid namespace


class Reap(Message):
    """Kill and reap `seats`. If it is None, reap all seats and delete their scratch files."""

    seats: list[int] | None


class Exit(Struct, array_like=True):
    code: int  # the exit status, or minus the signal
    cpu_seconds: float
    peak_bytes: int
    reason: ExitReason | None = None


class Reaped(Message):
    exits: dict[int, Exit]


class Failed(Message):
    error: str
    is_unshare_denied: bool = False


AnyMessage = Configure | Ready | Import | Imported | Spawn | Spawned | Reap | Reaped | Failed
_decode = msgspec.msgpack.Decoder(AnyMessage).decode
_encode = msgspec.msgpack.Encoder().encode
_CREDENTIALS = getattr(socket, "SCM_CREDENTIALS", None)


def encode_frame(message: Message) -> bytes:
    body = _encode(message)
    return len(body).to_bytes(4) + body


def send_message(control_socket: socket.socket, message: Message, fds: Sequence[int] = ()) -> None:
    data = encode_frame(message)
    if fds:
        data = data[socket.send_fds(control_socket, [data], fds) :]
    if data:
        control_socket.sendall(data)


def receive_message(control_socket: socket.socket) -> tuple[AnyMessage, list[int], int | None]:
    """Return the next message, its descriptors, and the sender's pid if SO_PASSCRED is set."""
    header, ancillary_data, _, _ = control_socket.recvmsg(
        4, socket.CMSG_SPACE(12 * MAX_JOBS_PER_MESSAGE) + 64
    )
    fds, pid = array.array("i"), None
    for _, data_type, data in ancillary_data:
        if data_type == socket.SCM_RIGHTS:
            fds.frombytes(data)
        elif data_type == _CREDENTIALS:
            pid = struct.unpack_from("i", data)[0]
    size, body = int.from_bytes(header), b""
    while len(body) < size and (chunk := control_socket.recv(size - len(body))):
        body += chunk
    if len(header) < 4 or len(body) < size:
        raise EOFError
    return _decode(body), list(fds), pid
