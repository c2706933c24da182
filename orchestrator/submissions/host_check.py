"""Builds and runs a known-good player per toolchain, so that a host's fault is never a group's."""

import threading
from collections.abc import Iterable
from pathlib import Path
from weakref import WeakKeyDictionary

from msgspec import Struct

from orchestrator.submissions.artifacts import list_commands
from orchestrator.submissions.build_spec import BuildSpec
from orchestrator.submissions.loader import unpack_tar
from sandbox.backends.base import Backend
from sandbox.control_protocol import Job
from sandbox.errors import BuildError, SandboxUnavailableError
from sandbox.host.toolchains import find_tools
from sandbox.instances.instance import SandboxInstance
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import Program
from sandbox.limits import Limits
from sandbox.session.build_session import run_build
from sandbox.session.game_session import GameSession

_SOURCE_DIRECTORY = Path(__file__).with_name("probes")
_REQUEST = b"{}\n"
_JVM_FLAGS = ("-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1")


class Probe(Struct, frozen=True):
    """A player that echoes one line."""

    language: str
    tools: tuple[str, ...]
    debian_package: str
    sources: tuple[str, ...] = ()
    build: str = ""
    argv: tuple[str, ...] = ("./probe",)


PYTHON_PROBE = Probe(
    "Python", (), "python3", argv=("python3", "-c", "import json, random; print(input())")
)
PROBES = [
    PYTHON_PROBE,
    Probe(
        "Java",
        ("javac", "java"),
        "default-jdk-headless",
        ("Probe.java",),
        f"javac {' '.join(f'-J{flag}' for flag in _JVM_FLAGS)} -J-Xmx512m Probe.java",
        ("java", *_JVM_FLAGS, "-Xmx64m", "Probe"),
    ),
    Probe("C", ("gcc",), "gcc", ("probe.c",), "gcc -pthread probe.c -lm -o probe"),
    Probe("C++", ("g++",), "g++", ("probe.cpp",), "g++ -std=gnu++20 -pthread probe.cpp -o probe"),
    Probe("Make", ("make",), "make", ("probe.c",), "make CC=gcc probe"),
    Probe("CMake", ("cmake",), "cmake", ("probe.c", "CMakeLists.txt"), "cmake . && make"),
    Probe("JavaScript", ("node",), "nodejs", ("probe.js",), argv=("node", "probe.js")),
    Probe("Rust", ("rustc",), "rustc", ("probe.rs",), "rustc probe.rs"),
    Probe(
        "Cargo",
        ("cargo",),
        "cargo",
        ("probe.rs", "Cargo.toml"),
        "cargo build --offline --target-dir $TMPDIR/target && cp $TMPDIR/target/debug/probe .",
    ),
    Probe("Go", ("go",), "golang-go", ("probe.go",), "go build probe.go"),
]

_passed_probes = WeakKeyDictionary[Backend, set[Probe]]()
_probe_locks = {probe: threading.Lock() for probe in PROBES}


def check_host(pool: InstancePool, specs: Iterable[BuildSpec]) -> None:
    """Raise `SandboxUnavailableError` unless the probe of each language of `specs` plays."""
    probes = [probe for spec in specs for probe in _select_probes(pool.backend, spec)]
    for probe in probes or [PYTHON_PROBE]:
        check_probe(pool, probe)


def _select_probes(backend: Backend, spec: BuildSpec) -> list[Probe]:
    commands = list_commands(spec.build)
    commands.update(launch.argv[0] for launch in spec.launch.values() if launch.argv)
    is_python = spec.uses_sdk or "python3" in commands
    # A command that names a tool which the course does not provide is the group's mistake.
    tools = {*spec.tools, *(() if backend.image else commands.intersection(find_tools()))}
    return [probe for probe in PROBES if tools.intersection(probe.tools)] + [
        PYTHON_PROBE
    ] * is_python


def check_probe(pool: InstancePool, probe: Probe) -> None:
    """Raise `SandboxUnavailableError` unless `probe` plays. It runs once per backend."""
    with _probe_locks[probe]:
        passed_probes = _passed_probes.setdefault(pool.backend, set())
        if probe in passed_probes:
            return
        if error_message := _run_probe(pool, probe):
            raise SandboxUnavailableError(
                f"A known-good {probe.language} player fails in the {pool.backend.name} sandbox, "
                f"so the host is at fault. {error_message}\n{_format_remedy(pool.backend, probe)}"
            )
        passed_probes.add(probe)


def _run_probe(pool: InstancePool, probe: Probe) -> str | None:
    """Return the error message if `probe` fails."""
    files = {name: (_SOURCE_DIRECTORY / name).read_bytes() for name in probe.sources}
    if probe.build:
        try:
            files = unpack_tar(run_build(pool, Program(files, tools=probe.tools), probe.build))
        except BuildError as error:
            return str(error)
    limits = Limits()
    program = Program(files, tools=probe.tools)
    instance = SandboxInstance(pool.backend, pool.workspace, program, limits.group_memory_mb)
    try:
        with GameSession([(instance, Job(probe.argv))], [0], limits) as session:
            [reply] = session.exchange_lines([0], [_REQUEST])
            session.stop_seats()
    finally:
        instance.close()
    if reply and reply.strip() == _REQUEST.strip():
        return None
    seat = session.seats[0]
    message = seat.message or f"Expected the reply {_REQUEST!r}, got {reply!r}."
    return f"{message}\n{session.get_seat_log(seat)}".strip()


def _format_remedy(backend: Backend, probe: Probe) -> str:
    if backend.image:
        return f"Repair {probe.language} in the image {backend.image}."
    paths = [str(find_tools().get(tool, tool)) for tool in probe.tools] or ["Python"]
    return (
        f"Check that {' and '.join(paths)} works and that every user can read its files, or put "
        f"another installation first on PATH (on Debian: {probe.debian_package})."
    )
