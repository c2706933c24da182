"""Compile the seccomp allowlist of a seat. All other system calls fail with ENOSYS."""

import errno
import fcntl
import mmap
import os
import socket
import tempfile
import termios
from functools import cache

from sandbox.control_protocol import CLOCK_PLACEHOLDER, PID_PLACEHOLDER
from sandbox.errors import SandboxUnavailableError

# libseccomp drops the names that an architecture lacks, such as `open` on Arm.
_ALLOWED_CALLS = """
    read write readv writev pread64 pwrite64 preadv pwritev sendfile lseek close close_range
    dup dup2 dup3 pipe pipe2 stat lstat fstat newfstatat statx access faccessat faccessat2
    readlink readlinkat getdents getdents64 getcwd chdir fchdir umask fadvise64
    creat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync
    brk mprotect munmap mremap msync membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending
    sigaltstack pause restart_syscall alarm setitimer getitimer
    timer_settime timer_gettime timer_delete timerfd_create timerfd_settime
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom shutdown getsockname getpeername getsockopt
    nanosleep gettimeofday time times getrusage
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups
    uname sysinfo getcpu getrandom getrlimit setrlimit sched_yield sched_getaffinity
    sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max
    set_tid_address set_robust_list rseq arch_prctl execve exit exit_group wait4 waitid
"""
# These succeed without effect. A lock or a mode could carry data between seats or change the
# host's files, yet sqlite and `shutil.copy` expect them to work.
_NO_OP_CALLS = "flock chown fchown fchownat"
_CHMOD_CALLS = "chmod fchmod fchmodat"
_XATTR_CALLS = "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr"
_CLOCK_CALLS = "clock_gettime clock_getres clock_nanosleep timer_create"
# An import runs in a thread of the supervisor, and these calls would affect the whole process.
_DENIED_TO_IMPORTS = "execve alarm setitimer timer_create setrlimit prlimit64 chdir fchdir"

# A negative clock id is `~pid << 3 | per_thread << 2 | clock_type`, and pid 0 is the caller.
_CLOCK_SIGN, _CLOCK_PER_THREAD, _CLOCK_OWNER, _CLOCK_OF_CALLER = 1 << 31, 4, 0xFFFFFFFC, 0xFFFFFFF8
_LOCK_COMMANDS = [5, 6, 7, 36, 37, 38]  # F_GETLK, F_SETLK, F_SETLKW and their F_OFD_ variants
_MADVISE_VALUES = [0, 1, 2, 3, 4, 8, 14, 15, 16, 17]  # madvise on the caller's own pages
_PR_SET_NAME, _PR_GET_NAME = 15, 16
_PR_SVE_SET_VL, _PR_SVE_GET_VL = 50, 51  # older JDKs abort on Arm if these fail
_CLONE_THREAD, _CLONE_NAMESPACES, _CLONE_PARENT, _CLONE_VFORK = 0x10000, 0x7E020000, 0x8000, 0x4000
_MAP_TYPE, _MAP_UNCOUNTED = 0xF, 0x100 | 0x2000 | 0x40000  # GROWSDOWN, LOCKED, HUGETLB
_FUTEX_PRIVATE, _FUTEX_COMMAND = 128, 0xFF
_FUTEX_WAITS, _FUTEX_WAKES = [0, 9], [1, 10]


@cache
def compile_filter(may_fork: bool, for_import: bool = False, may_chmod: bool = False) -> bytes:
    """Return the BPF program. The confined process replaces its pid and clock placeholders."""
    try:
        import pyseccomp as seccomp
    except (ImportError, RuntimeError, OSError) as error:
        raise SandboxUnavailableError(
            f"{error}. Install the system's libseccomp package."
        ) from None

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))  # the JVM aborts on any other error
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)

    denied = _DENIED_TO_IMPORTS.split() if for_import else []

    def add_rules(names: str, action: int, *conditions: tuple[int, int, int]) -> None:
        """Add a rule per syscall. A condition is (argument index, mask, expected masked value)."""
        for name in names.split():
            if name not in denied and seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
                arguments = [
                    seccomp.Arg(index, seccomp.MASKED_EQ, mask, value)
                    for index, mask, value in conditions
                ]
                rules.add_rule(action, name, *arguments)

    def add_value_rules(
        name: str, action: int, index: int, values: list[int], mask: int = 0xFFFFFFFF
    ) -> None:
        for value in values:
            add_rules(name, action, (index, mask, value))

    allow, no_op, deny = seccomp.ALLOW, seccomp.ERRNO(0), seccomp.ERRNO(errno.EPERM)
    add_rules(_ALLOWED_CALLS, allow)
    add_rules(_NO_OP_CALLS, no_op)
    add_rules(_CHMOD_CALLS, allow if may_chmod else no_op)  # a linker makes its output executable
    # Exclude a path with null times: `Path.touch` treats success as proof that the file exists.
    rules.add_rule(no_op, "utimensat", seccomp.Arg(1, seccomp.EQ, 0))
    rules.add_rule(no_op, "utimensat", seccomp.Arg(2, seccomp.NE, 0))
    add_rules(_XATTR_CALLS, seccomp.ERRNO(errno.ENOTSUP))
    add_rules("fallocate", seccomp.ERRNO(errno.ENOTSUP))  # Go's linker fails on ENOSYS
    add_rules("socket", deny)
    add_rules("socketpair", allow, (0, 0xFFFFFFFF, socket.AF_UNIX), (1, 0xF, socket.SOCK_STREAM))
    for name, index in ("open", 1), ("openat", 2):  # early Landlock misses O_RDONLY | O_TRUNC
        add_rules(name, allow, (index, os.O_TRUNC, 0))
        add_value_rules(name, allow, index, [os.O_WRONLY, os.O_RDWR], os.O_ACCMODE)
    flags = [fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL]
    add_value_rules("fcntl", allow, 1, [*flags, fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC])
    add_value_rules("fcntl", no_op, 1, _LOCK_COMMANDS)
    queries = [termios.TCGETS, termios.TIOCGWINSZ, termios.FIONREAD]
    add_value_rules(
        "ioctl", allow, 1, [*queries, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX]
    )
    add_value_rules("madvise", allow, 2, _MADVISE_VALUES)
    add_value_rules("prctl", allow, 0, [_PR_SET_NAME, _PR_GET_NAME, _PR_SVE_SET_VL, _PR_SVE_GET_VL])
    add_value_rules("prlimit64", allow, 0, [0])
    add_value_rules("kill tkill tgkill", allow, 0, [PID_PLACEHOLDER])
    if for_import:  # libc implements `getrlimit` with it
        rules.add_rule(
            allow, "prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0)
        )

    # Another process's CPU clock reveals how long it computes. The kernel itself restricts a
    # per-thread clock to the caller's thread group.
    add_rules(_CLOCK_CALLS, allow, (0, _CLOCK_SIGN, 0))
    add_rules(_CLOCK_CALLS, allow, (0, _CLOCK_PER_THREAD, _CLOCK_PER_THREAD))
    add_value_rules(_CLOCK_CALLS, allow, 0, [_CLOCK_OF_CALLER, CLOCK_PLACEHOLDER], _CLOCK_OWNER)

    # RLIMIT_DATA does not count shared anonymous memory.
    add_rules("mmap", allow, (3, _MAP_TYPE | _MAP_UNCOUNTED, mmap.MAP_PRIVATE))
    add_rules("mmap", allow, (3, _MAP_TYPE | _MAP_UNCOUNTED | mmap.MAP_ANONYMOUS, mmap.MAP_SHARED))
    # A shared futex can signal other seats through a file that both map. Waiting stays allowed,
    # because pthread_join needs it.
    add_rules("futex", allow, (1, _FUTEX_PRIVATE, _FUTEX_PRIVATE))
    add_value_rules("futex", allow, 1, _FUTEX_WAITS, _FUTEX_COMMAND)
    add_value_rules("futex", no_op, 1, _FUTEX_WAKES, _FUTEX_COMMAND)

    if may_fork:
        add_rules("fork vfork", allow)
        # Rust's standard library reports a failed exec through such a pair.
        add_rules(
            "socketpair", allow, (0, 0xFFFFFFFF, socket.AF_UNIX), (1, 0xF, socket.SOCK_SEQPACKET)
        )
        add_rules("clone", allow, (0, _CLONE_NAMESPACES | _CLONE_PARENT, 0))
        add_rules("setresuid setresgid", no_op)  # make's posix_spawn resets its ids
    else:
        add_rules("fork vfork", deny)
        # The parent of a vfork waits in state D, which counts as neither CPU time nor blocked time.
        add_rules(
            "clone", allow, (0, _CLONE_NAMESPACES | _CLONE_VFORK | _CLONE_THREAD, _CLONE_THREAD)
        )
        add_rules("clone", deny, (0, _CLONE_NAMESPACES | _CLONE_THREAD, 0))

    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
