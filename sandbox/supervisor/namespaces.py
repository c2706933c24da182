"""Create the namespaces and the root file system of the `native` backend."""

import os
import struct

from sandbox.supervisor.syscalls import MOUNT_SETATTR, call_libc

_NEW_MOUNT, _NEW_IPC, _NEW_USER = 0x20000, 0x8000000, 0x10000000
_NEW_PID, _NEW_NET = 0x20000000, 0x40000000
_NOSUID, _NODEV, _BIND, _RECURSIVE, _PRIVATE = 2, 4, 0x1000, 0x4000, 0x40000
_AT_CWD, _AT_RECURSIVE = -100, 0x8000
_READ_ONLY_NO_SUID = struct.pack("4Q", 1 | 2, 0, 0, 0)
_NOBODY = 65534


def enter_namespaces(as_root: bool) -> None:
    """Enter new namespaces. Raise `OSError` if the host denies them."""
    uid, gid = os.geteuid(), os.getegid()
    call_libc(
        "unshare", _NEW_MOUNT | _NEW_IPC | _NEW_PID | _NEW_NET | (0 if as_root else _NEW_USER)
    )
    if not as_root:
        for name, text in [
            ("setgroups", "deny"),
            ("uid_map", f"{uid or _NOBODY} {uid} 1"),
            ("gid_map", f"{gid or _NOBODY} {gid} 1"),
        ]:
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    call_libc("mount", None, b"/", None, _RECURSIVE | _PRIVATE, None)


def become_init() -> None:
    """Continue as pid 1 of the new pid namespace, whose exit kills all of its processes."""
    if child_pid := os.fork():
        os.closerange(0, 1024)
        os.waitpid(child_pid, 0)
        os._exit(0)


def build_root_filesystem(
    root: str, visible_paths: list[str], scratch_root: str, scratch_options: str
) -> None:
    """Populate `root` with read-only `visible_paths` and an empty tmpfs at `scratch_root`."""
    os.mkdir(root)
    _mount_tmpfs(root, "mode=755")
    for path in visible_paths:
        target = root + path
        os.makedirs(target if os.path.isdir(path) else os.path.dirname(target), exist_ok=True)
        if not os.path.exists(target):
            os.close(os.open(target, os.O_CREAT))
        call_libc("mount", os.fsencode(path), os.fsencode(target), None, _BIND | _RECURSIVE, None)
    os.makedirs(root + scratch_root)
    flags = _READ_ONLY_NO_SUID
    call_libc(
        "syscall", MOUNT_SETATTR, _AT_CWD, os.fsencode(root), _AT_RECURSIVE, flags, len(flags)
    )
    _mount_tmpfs(root + scratch_root, scratch_options)


def _mount_tmpfs(path: str, options: str) -> None:
    call_libc("mount", b"tmpfs", os.fsencode(path), b"tmpfs", _NOSUID | _NODEV, options.encode())
