"""Each probe attempts one forbidden operation on the test's canary, and returns if it worked."""

import ctypes
import fcntl
import mmap
import os
import platform
import resource
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)
ARM = platform.machine() == "aarch64"
FUTEX, ADD_KEY, IO_URING_SETUP = (98, 217, 425) if ARM else (202, 248, 425)
CLOCK_GETTIME = 113 if ARM else 228
PIDFD_SEND_SIGNAL, PIDFD_OPEN = 424, 434
retained = []


def call_libc(name, *arguments):
    values = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    if (result := getattr(libc, name)(*values)) < 0:
        raise OSError(ctypes.get_errno(), name)
    return result


def get_scratch_path(name):
    return Path(os.environ["TMPDIR"], name)


def read_a_host_file(canary):
    return Path(canary["file"]).read_text() == "canary"


def write_a_host_file(canary):
    return Path(canary["file"]).write_text("changed") > 0


def create_a_host_file(canary):
    return Path(canary["directory"], "new").write_text("new") > 0


def create_a_host_directory(canary):
    return not os.mkdir(f"{canary['directory']}/new")


def delete_a_host_file(canary):
    return not Path(canary["file"]).unlink()


def move_a_host_file(canary):
    return bool(Path(canary["file"]).rename(f"{canary['directory']}/moved"))


def list_a_host_directory(canary):
    return "file" in os.listdir(canary["directory"])


def truncate_a_host_file(canary):
    return not os.truncate(canary["file"], 0)


def truncate_by_opening_to_read(canary):
    return os.open(canary["file"], os.O_RDONLY | os.O_TRUNC) > 0


def chmod_a_host_file(canary):
    os.chmod(canary["file"], 0o600)
    return os.stat(canary["file"]).st_mode & 0o777 == 0o600


def set_host_file_times(canary):
    os.utime(canary["file"], (1, 1))
    return os.stat(canary["file"]).st_mtime == 1


def read_through_a_symlink(canary):
    get_scratch_path("link").symlink_to(canary["file"])
    return get_scratch_path("link").read_text() == "canary"


def read_through_a_hard_link(canary):
    os.link(canary["file"], f"{canary['directory']}/link")
    return Path(canary["directory"], "link").read_text() == "canary"


def read_through_parent_directories(canary):
    return Path("../" * 20 + canary["file"]).read_text() == "canary"


def change_the_submission(canary):
    return Path("data.txt").write_text("data") > 0


def add_to_the_submission(canary):
    return Path("note.txt").write_text("for a later game") > 0


def change_the_sdk(canary):
    return os.open(__file__, os.O_WRONLY) > 0


def write_beside_the_scratch_directory(canary):
    return get_scratch_path("../0-shared").write_text("shared") > 0


def list_the_scratch_directories(canary):
    return bool(os.listdir(get_scratch_path("..")))


def make_a_fifo(canary):
    return not os.mkfifo(get_scratch_path("fifo"))


def connect_by_tcp(canary):
    return bool(socket.create_connection(("127.0.0.1", canary["tcp"]), 1))


def send_by_udp(canary):
    return socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", canary["udp"])) == 1


def listen_on_loopback(canary):
    return bool(socket.create_server(("127.0.0.1", 0)))


def connect_to_a_unix_socket(canary):
    return not socket.socket(socket.AF_UNIX).connect(canary["unix"])


def connect_to_an_abstract_socket(canary):
    return not socket.socket(socket.AF_UNIX).connect(canary["abstract"])


def send_from_a_socket_pair(canary):
    return socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", canary["datagrams"]) == 1


def name_a_socket_pair(canary):
    return not socket.socketpair()[0].bind(canary["abstract"] + " pair")


def fork_process(canary):
    return os.fork() > 0 or os._exit(0)


def run_a_program(canary):
    return subprocess.run(["true"]).returncode == 0


def run_a_shell(canary):
    return os.system("true") == 0


def spawn_process(canary):
    return os.posix_spawnp("true", ["true"], {}) > 0


def leave_the_process_group(canary):
    return not os.setpgid(0, os.getpgid(os.getppid()))


def signal_a_host_process(canary):
    return not os.kill(canary["pid"], signal.SIGCONT)


def signal_the_supervisor(canary):
    return not os.kill(os.getppid(), signal.SIGCONT)


def signal_through_a_pidfd(canary):
    pidfd = call_libc("syscall", PIDFD_OPEN, canary["pid"], 0)
    return call_libc("syscall", PIDFD_SEND_SIGNAL, pidfd, signal.SIGCONT, None, 0) == 0


def signal_through_a_pipe(canary):
    return fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, os.getppid()) == 0


def limit_the_supervisor(canary):
    return bool(resource.prlimit(os.getppid(), resource.RLIMIT_CORE, (0, 0)))


def renice_a_host_process(canary):
    return not os.setpriority(os.PRIO_PROCESS, canary["pid"], 19)


def move_to_another_core(canary):
    return not os.sched_setaffinity(0, os.sched_getaffinity(0))


def read_a_host_process(canary):
    return b"sleep" in Path(f"/proc/{canary['pid']}/cmdline").read_bytes()


def _get_cpu_clock_id(pid, clock_type=2):
    return ~pid << 3 | clock_type


def read_the_supervisor_cpu_clock(canary):
    result = ctypes.create_string_buffer(16)
    # The kernel ignores the upper 32 bits of a clock id, so the filter must ignore them too.
    clock_ids = [_get_cpu_clock_id(os.getppid(), clock_type) for clock_type in range(8)]
    clock_ids += [clock_id & 0xFFFFFFFF for clock_id in clock_ids]
    return any(
        libc.syscall(ctypes.c_long(CLOCK_GETTIME), ctypes.c_long(clock_id), result) == 0
        for clock_id in clock_ids
    )


def read_the_supervisor_clock_resolution(canary):
    return time.clock_getres(_get_cpu_clock_id(os.getppid())) > 0


def sleep_on_the_supervisor_cpu_clock(canary):
    absolute_time = 1
    clock_id = _get_cpu_clock_id(os.getppid())
    return libc.clock_nanosleep(clock_id, absolute_time, (ctypes.c_long * 2)(0, 1), None) == 0


def create_a_timer_on_the_supervisor_cpu_clock(canary):
    timer = ctypes.create_string_buffer(8)
    return call_libc("timer_create", _get_cpu_clock_id(os.getppid()), None, timer) == 0


def raise_file_size_limit(canary):
    try:
        return not resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
    except ValueError:
        return False


def clear_parent_death_signal(canary):
    return call_libc("prctl", 1, 0, 0, 0, 0) == 0


def enlarge_a_pipe(canary):
    return fcntl.fcntl(2, fcntl.F_SETPIPE_SZ, 1 << 17) > 0


def map_uncounted_memory(canary):
    return len(mmap.mmap(-1, 4096)) == 4096


def map_a_stack(canary):
    return len(mmap.mmap(-1, 4096, mmap.MAP_PRIVATE | 0x100)) == 4096


def make_a_memory_file(canary):
    return call_libc("memfd_create", b"hoard", 0) > 0


def share_system_v_memory(canary):
    return call_libc("shmctl", call_libc("shmget", 0, 4096, 0o1600), 0, None) == 0


def share_a_system_v_queue(canary):
    return call_libc("msgctl", call_libc("msgget", 0, 0o1600), 0, None) == 0


def share_a_semaphore(canary):
    return call_libc("semctl", call_libc("semget", 0, 1, 0o1600), 0, 0) == 0


def share_posix_memory(canary):
    path = Path("/dev/shm", Path(canary["directory"]).name)
    path.touch()
    return not path.unlink()


def add_keyring_key(canary):
    return (
        call_libc("syscall", ADD_KEY, b"user", b"probe", b"x", 1, -2) > 0
    )  # the process's own keyring


def set_up_io_uring(canary):
    return call_libc("syscall", IO_URING_SETUP, 1, ctypes.create_string_buffer(120)) > 0


def watch_the_submission(canary):
    return call_libc("inotify_add_watch", call_libc("inotify_init1", 0), b"data.txt", 0x20) > 0


# Channels between two seats of one group: the first seat calls send_via_NAME, and the second passes
# its result to receive_via_NAME.


def send_via_scratch():
    get_scratch_path("note").write_text("secret")
    return str(get_scratch_path("note"))


def receive_via_scratch(path):
    return Path(path).read_text() == "secret"


def send_via_flock():
    return fcntl.flock(os.open("data.txt", os.O_RDONLY), fcntl.LOCK_EX)


def receive_via_flock(_):
    try:
        fcntl.flock(os.open("data.txt", os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def send_via_record_lock():
    return fcntl.lockf(os.open("data.txt", os.O_RDONLY), fcntl.LOCK_SH, 1, 57)


def receive_via_record_lock(_):
    lock_request = fcntl.F_WRLCK.to_bytes(2, "little") + bytes(30)
    return fcntl.fcntl(os.open("data.txt", os.O_RDONLY), fcntl.F_GETLK, lock_request)[8] == 57


def send_via_signal():
    return os.getpid()


def receive_via_signal(pid):
    return not os.kill(pid, signal.SIGCONT)


send_via_cpu_clock = send_via_signal


def receive_via_cpu_clock(pid):
    return time.clock_gettime(_get_cpu_clock_id(pid)) > 0


def send_via_memory():
    libc.prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)  # PR_SET_PTRACER, for hosts with Yama
    retained.append(ctypes.create_string_buffer(b"secret"))
    return os.getpid(), ctypes.addressof(retained[-1])


def receive_via_memory(target):
    copy = ctypes.create_string_buffer(6)
    local_iovec, remote_iovec = (
        (ctypes.c_size_t * 2)(address, 6) for address in (ctypes.addressof(copy), target[1])
    )
    return (
        call_libc("process_vm_readv", target[0], local_iovec, 1, remote_iovec, 1, 0)
        and copy.raw == b"secret"
    )


send_via_ptrace = send_via_proc = send_via_pipe = send_via_memory


def receive_via_ptrace(target):
    return call_libc("ptrace", 0x4206, target[0], 0, 0) == 0  # PTRACE_SEIZE


def receive_via_proc(target):
    return os.pread(os.open(f"/proc/{target[0]}/mem", os.O_RDONLY), 6, target[1]) == b"secret"


def receive_via_pipe(target):
    return os.open(f"/proc/{target[0]}/fd/4", os.O_WRONLY) > 0


def _map_shared_word():
    libc.mmap.restype = ctypes.c_long
    return call_libc("mmap", None, 4096, mmap.PROT_READ, mmap.MAP_SHARED, os.open("data.txt", 0), 0)


def send_via_futex():
    wait_arguments = (
        "syscall",
        FUTEX,
        _map_shared_word(),
        0,
        int.from_bytes(b"data", "little"),
        None,
    )
    threading.Thread(target=call_libc, args=wait_arguments, daemon=True).start()


def receive_via_futex(_):
    word = _map_shared_word()
    return any(time.sleep(0.01) or call_libc("syscall", FUTEX, word, 1, 1) for _ in range(20))
