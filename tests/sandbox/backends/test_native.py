"""Run the isolation tests again as an unprivileged user, and without namespaces.

On a host without Docker and namespaces, only trusted submissions play by default.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sandbox.backends.selection import select_backend
from tests.harness import course

SUITE_DIRECTORY = Path(__file__).parents[1]
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# Limit enforcement is the same everywhere, so select only the tests that depend on the uid.
TEST_SELECTION = "test_confinement and not unconfined or thread or disk or files or terabyte"
TEST_SELECTION += " or killed_supervisor or importer_confines"
TOURNAMENTS = {"t": {"game": "skittles", "params": {"players": 3, "packet": 10}, "repeats": 1}}
REMEDY = "kernel.apparmor_restrict_unprivileged_userns=0"
# Makes `unshare` fail in a command and its descendants, as such a host does.
DENY_UNSHARE = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.EPERM), "unshare")
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


def generate_mount_commands(*paths):
    """Yield shell commands that make `paths` accessible to all uids in a mount namespace."""
    private_directories = {}
    for path in paths:
        for parent in reversed(path.parents):
            if not parent.stat().st_mode & 1:
                private_directories.setdefault(parent, set()).add(path.relative_to(parent).parts[0])
                break
    for parent, children in private_directories.items():
        yield f"cd {shlex.quote(str(parent))} && mount -t tmpfs -o mode=755 tmpfs $PWD"
        for name in children:
            create_command, child = (
                "mkdir" if (parent / name).is_dir() else "touch",
                shlex.quote(name),
            )
            yield f"{create_command} $PWD/{child}"
            yield f"mount --no-canonicalize --bind {child} $PWD/{child}"


def wrap_with_readable_checkout(command):
    """Return a command that runs `command` with Python and the checkout readable by every uid."""
    checkout = SUITE_DIRECTORY.parents[1].iterdir()  # its own directory may be private
    script = [
        *generate_mount_commands(Path(sys.base_prefix), Path(sys.prefix), *checkout),
        "cd /tmp",
    ]
    return ["unshare", "--mount", "sh", "-ec", "\n".join([*script, shlex.join(command)])]


@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("setpriv"), reason="needs root and setpriv"
)
@pytest.mark.parametrize(
    ("user", "sandboxes"),
    [(AS_NOBODY, "native"), (AS_NOBODY, "landlock"), ([], "landlock")],
    ids=["user", "user without namespaces", "root without namespaces"],
)
@pytest.mark.slow
def test_native_backend_isolates_seats(user, sandboxes):
    suite = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", TEST_SELECTION]
    suite += [
        str(SUITE_DIRECTORY / "supervisor/test_confinement.py"),
        str(SUITE_DIRECTORY / "session"),
        str(SUITE_DIRECTORY / "supervisor/test_importer.py"),
    ]
    result = subprocess.run(
        wrap_with_readable_checkout([*user, *suite]),
        env={
            "PATH": os.environ["PATH"],
            "TOURNEY_TEST_SANDBOXES": sandboxes,
            "CI": "true",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # the plug-ins take a second to import
        },
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def run_restricted(tmp_path):
    def run_command(*arguments, status=0):
        command = [sys.executable, "-c", DENY_UNSHARE, *course.TOURNEY_ARGV, *map(str, arguments)]
        if os.geteuid() == 0:  # seats then get uids of their own
            command = wrap_with_readable_checkout(command)
        environment = os.environ | {"DOCKER_HOST": f"unix://{tmp_path}/absent"}
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        assert (REMEDY in result.stderr) == bool(status)

    return run_command


def edit_example(directory):
    path = directory / "submissions" / "skittles" / "taster"
    with (path / "player.py").open("a") as file:
        file.write("# A group's own version.\n")
    return path


@pytest.mark.slow
def test_native_backend_without_namespaces_runs_only_examples(run_restricted, tmp_path):
    file, results = course.write_course(tmp_path, TOURNAMENTS), tmp_path / "results"
    run_restricted("run", file, "--workers", 1)
    games = course.read_csv_rows(results)
    rerun = "rerun", games[0]["game_id"], "--results", results
    run_restricted(*rerun)

    edited = edit_example(tmp_path)
    run_restricted("run", file, status=1)  # the store records `native`
    run_restricted("run", file, "--sandbox", "native", status=1)
    run_restricted("run", file, "--out", tmp_path / "new", status=1)
    run_restricted(*rerun, "--player", f"taster={edited}", status=1)
    assert course.read_csv_rows(results) == games

    run_restricted(*rerun, "--player", f"taster={edited}", "--sandbox", "native-insecure")
    run_restricted("check", "skittles", edited)


def test_disable_namespaces_is_rejected_by_native_backend():
    backend = select_backend("native", None)[0]
    assert not backend.disable_namespaces()
    assert backend.isolation_mode == "namespaces"
