"""A private Docker daemon on a loopback TCP port, and a base image made of the host's Python."""

import contextlib
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

# Only the tests, or commands that run on the host, need these.
_EXCLUDED_PATTERN = re.compile(
    r"/(tests?|config-[^/]*|idlelib|ensurepip|tkinter|playwright|mypy\w*|\w+__mypyc.*|grimp"
    r"|pygame(_ce.libs)?|open_spiel|pyspiel.so|pettingzoo|rllib|jars|schemathesis|hypothesis"
    r"|jsonschema_rs|ray/(data|serve|train|tune|llm)|_editable.*)$|\.opt-\d\.pyc$"
)
_PROGRAMS = ["sh", "cat", "mkdir", "sleep", "uname"]
# Without a network namespace, `--bridge=none` would delete the host's docker0. The tmpfs supports
# overlay2, whose commits are much faster than those of other drivers, and disappears on exit.
# The system's containerd cannot see that tmpfs, so its socket is hidden and dockerd starts its own.
_DAEMON_SCRIPT = """
for path in data /run/containerd; do mkdir -p $path; mount -t tmpfs tmpfs $path; done
echo {} > daemon.json
exec dockerd --config-file=daemon.json --host=unix://$PWD/socket --pidfile=$PWD/pid \\
    --data-root=$PWD/data --exec-root=$PWD/exec --storage-driver=overlay2 \\
    --bridge=none --iptables=false
"""
# They give a container of the base image the host's compilers, without the cost of importing them.
HOST_TOOLCHAIN_OPTIONS = [
    f"--volume={path}:{path}:ro"
    for pattern in [
        "usr/bin",
        "usr/include",
        "usr/lib*",
        "usr/share",
        "etc/alternatives",
        "etc/java*",
    ]
    for path in Path("/").glob(pattern)
]


def import_base_image(tag: str) -> None:
    """Import this Python, its packages and a few programs as the image `tag`."""
    python, library = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    files = {f"/usr/bin/{name}": shutil.which(name) for name in _PROGRAMS}
    linked_files = [python, *files.values(), *library.glob("lib-dynload/*.so")]
    linked = subprocess.run(["ldd", *linked_files], capture_output=True, text=True).stdout
    loader = Path(re.search(r"^\s*(/\S+) \(0x", linked, re.MULTILINE)[1])
    libraries = set(map(Path, re.findall(r"=> (/\S+)", linked)))
    system_directory = next(path.parent for path in libraries if path.name == "libc.so.6").resolve()
    for name in "seccomp", "stdc++", "gcc_s", "pthread", "dl", "rt", "util":
        libraries.update(system_directory.glob(f"lib{name}.so.?"))
    for path in libraries:  # libpython must not be below a directory of `HOST_TOOLCHAIN_OPTIONS`
        is_system_library = path.parent.resolve() == system_directory
        files[f"{system_directory if is_system_library else '/usr/local/lib'}/{path.name}"] = path
    files |= {loader.parent.resolve() / loader.name: loader, "/usr/local/bin/python3": python}
    files |= {"/usr/sbin/ldconfig": "/sbin/ldconfig"}
    files |= {path: path for path in ["/etc/ld.so.cache", "/etc/passwd"]}
    target = f"/usr/local/lib/{library.name}"
    files |= {f"{target}/{path.name}": path for path in library.iterdir()}
    files[f"{target}/site-packages"] = sysconfig.get_path("purelib")
    environment = "ENV PATH=/usr/local/bin:/usr/bin LD_LIBRARY_PATH=/usr/local/lib"
    command = ["docker", "import", "--change", environment, "-", tag]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE) as process,
        tarfile.open(fileobj=process.stdin, mode="w|", bufsize=1 << 16) as tar,
    ):
        tar.add("/tmp", recursive=False)
        for name in "bin", "lib", "lib64", "sbin":
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, f"usr/{name}"
            tar.addfile(link)
        tar.dereference = True
        for name, source in files.items():
            tar.add(source, name, filter=lambda m: None if _EXCLUDED_PATTERN.search(m.name) else m)
    assert process.returncode == 0


def _copy_stream(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def _forward_connection(client: socket.socket, socket_path: str) -> None:
    with client, socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect(socket_path)
        thread = threading.Thread(target=_copy_stream, args=(client, daemon), daemon=True)
        thread.start()
        _copy_stream(daemon, client)
        thread.join()


def _forward_connections(listener: socket.socket, socket_path: str) -> None:
    with contextlib.suppress(OSError):
        while True:
            arguments = listener.accept()[0], socket_path
            threading.Thread(target=_forward_connection, args=arguments, daemon=True).start()


@contextlib.contextmanager
def start_remote_daemon() -> Iterator[str]:
    """Yield the DOCKER_HOST of a new daemon without images. This needs root."""
    with contextlib.ExitStack() as stack:
        # pytest's directories are too long for the paths of the daemon's sockets.
        directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="dockerd-", dir="/tmp"))
        command = ["setpriv", "--pdeathsig=TERM", "unshare", "--net", "--mount"]
        daemon = subprocess.Popen(
            [*command, "sh", "-ec", _DAEMON_SCRIPT],
            cwd=directory,
            stderr=subprocess.PIPE,
            text=True,
        )
        stack.callback(daemon.wait)
        stack.callback(daemon.terminate)
        log = ""
        while "API listen on" not in log:
            log += (line := daemon.stderr.readline())
            assert line, log
        threading.Thread(target=daemon.stderr.read, daemon=True).start()
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        stack.callback(listener.shutdown, socket.SHUT_RDWR)
        arguments = listener, f"{directory}/socket"
        threading.Thread(target=_forward_connections, args=arguments, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"
