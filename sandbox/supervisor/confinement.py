"""Confine each seat and build with a uid, rlimits, Landlock and seccomp."""

import ctypes
import os
import resource
import signal
import struct

from sandbox.control_protocol import CLOCK_PLACEHOLDER, PID_PLACEHOLDER
from sandbox.supervisor.syscalls import (
    LANDLOCK_ADD_RULE,
    LANDLOCK_CREATE_RULESET,
    LANDLOCK_RESTRICT_SELF,
    call_libc,
)

DEVICES = ["/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"]
_UID_BLOCK_SIZE = 1024  # per supervisor; each seat gets one

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_MAKE_SYMLINK = 1 << 12  # needed to rename one; seccomp denies creating one
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_MAKE_AND_REMOVE = _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MAKE_SYMLINK
_READ_WRITE = _READ | _WRITE_FILE | _MAKE_AND_REMOVE | _REFER | _TRUNCATE
_FILE_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # later versions have at least 16
_PATH_BENEATH = 1
_ALL_SCOPES = 3
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_FILTER = 2
_CAPABILITIES_V3 = struct.pack("Ii", 0x20080522, 0)


def get_landlock_abi() -> int:
    try:
        return call_libc("syscall", LANDLOCK_CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def _supports_scopes() -> bool:
    """Return whether the kernel accepts them: RHEL 9.7 reports ABI 6 without the signal scope."""
    ruleset = struct.pack("3Q", 0, 0, _ALL_SCOPES)
    try:
        os.close(call_libc("syscall", LANDLOCK_CREATE_RULESET, ruleset, len(ruleset), 0))
    except OSError:
        return False
    return True


def choose_first_uid() -> int | None:
    """Return the first of a block of uids for seats, or None if the uid cannot be changed.

    The block is random because RLIMIT_NPROC counts per uid, across all containers.
    """
    if os.geteuid() != 0:
        return None
    with open("/proc/self/uid_map") as file:
        count, first = max((int(line.split()[2]), int(line.split()[0])) for line in file)
    low, high = (1 << 30, 1 << 31) if count >= 1 << 31 else (first + 2048, first + count)
    block_count = (high - low) // _UID_BLOCK_SIZE
    return (
        low + _UID_BLOCK_SIZE * (int.from_bytes(os.urandom(8)) % block_count)
        if block_count > 0
        else None
    )


class Confinement:
    """Rules that the supervisor prepares once and applies in each child process."""

    def __init__(
        self, readable_paths: list[str], submission: str, seccomp: bytes, first_uid: int | None
    ) -> None:
        self.abi = get_landlock_abi()
        self.first_uid = first_uid
        self._seccomp = seccomp
        self._handled_rights = (1 << _FILE_RIGHTS_BY_ABI.get(self.abi, 16)) - 1
        # All TCP, and from ABI 6 on signals and abstract sockets. Seccomp also denies them.
        scopes = _ALL_SCOPES * (self.abi >= 6 and _supports_scopes())
        self._ruleset = struct.pack("3Q", self._handled_rights, 3 * (self.abi >= 4), scopes)
        self._rules = [self._create_rule(device, _READ_FILE) for device in DEVICES]
        self._rules.append(self._create_rule("/dev/null", _WRITE_FILE))
        for path in filter(os.path.exists, readable_paths):
            self._rules.append(
                self._create_rule(path, _READ if os.path.isdir(path) else _READ & ~_READ_DIR)
            )
        self._submission_rule = self._create_rule(submission, _READ)
        call_libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        if first_uid is not None:
            os.setgroups([])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def _create_rule(self, path: str, rights: int) -> bytes:
        return struct.pack("=Qi", rights & self._handled_rights, os.open(path, os.O_PATH))

    def drop_privileges(self, seat_number: int) -> None:
        if self.first_uid is None:
            call_libc("capset", _CAPABILITIES_V3, bytes(24))
        else:
            uid = self.first_uid + seat_number % _UID_BLOCK_SIZE
            os.setresgid(uid, uid, uid)
            os.setresuid(uid, uid, uid)  # which also drops every capability
        call_libc("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL)

    def apply_to_process(self, scratch_directory: str, rlimits: dict[int, int]) -> None:
        """Confine this process irreversibly. Call `drop_privileges` first."""
        self._restrict_paths(
            [*self._rules, self._submission_rule, self._create_rule(scratch_directory, _READ_WRITE)]
        )
        for resource_id, value in rlimits.items():
            resource.setrlimit(resource_id, (value, value))
        _install_filter(self._seccomp)

    def apply_to_thread(self, seccomp: bytes) -> None:
        """Confine only the calling thread, which may then read the runtime and write no file."""
        if self.first_uid is not None:  # libc applies `setresuid` to all threads, but not these
            call_libc("setfsgid", self.first_uid)
            call_libc("setfsuid", self.first_uid)
        call_libc("capset", _CAPABILITIES_V3, bytes(24))
        self._restrict_paths(self._rules)
        _install_filter(seccomp)

    def _restrict_paths(self, rules: list[bytes]) -> None:
        ruleset = call_libc(
            "syscall", LANDLOCK_CREATE_RULESET, self._ruleset, len(self._ruleset), 0
        )
        for rule in rules:
            call_libc("syscall", LANDLOCK_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        call_libc("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)


def _install_filter(template: bytes) -> None:
    pid = os.getpid()
    code = template.replace(struct.pack("I", PID_PLACEHOLDER), struct.pack("I", pid))
    code = code.replace(struct.pack("I", CLOCK_PLACEHOLDER), struct.pack("i", ~pid << 3))
    address = ctypes.cast(ctypes.c_char_p(code), ctypes.c_void_p).value
    call_libc("prctl", _PR_SET_SECCOMP, _SECCOMP_FILTER, struct.pack("HP", len(code) // 8, address))
