"""Commands on hosts with unusual settings, reproduced in a mount namespace or a subprocess."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.harness.course import TOURNEY_ARGV, write_course
from tests.sandbox.backends.test_native import REMEDY, wrap_with_readable_checkout

CHECKOUT = Path(__file__).parents[2]
PLAY = "play", "skittles", "--json", "-p", "players=2", "-p", "colors=2", "-p", "packet=2"
TOURNAMENTS = {"t": {"game": "skittles", "params": {"players": 3, "packet": 4}, "repeats": 1}}
DENY_CHROOT = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.EPERM), "chroot")
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def run_command(*argv, status=0, **environment):
    result = subprocess.run(
        list(map(str, argv)), env=os.environ | environment, capture_output=True, text=True
    )
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def wrap_with_mounts(script):
    return "unshare", "--mount", "sh", "-ec", f'{script}\nexec "$@"', "sh"


def wrap_with_prelude(code):
    """Return a `tourney` command that first runs `code`."""
    return sys.executable, "-c", f"{code}\nfrom orchestrator.cli import main\nmain()"


def list_statuses(result):
    return {seat["status"] for seat in json.loads(result.stdout)["seats"]}


@pytest.fixture
def linked_python(tmp_path):
    """Return the Python of a venv that was made through a symlink, and its site directory."""
    (link := tmp_path / "links/python3").parent.mkdir()
    link.symlink_to(Path(sys.executable).resolve())
    subprocess.run([link, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    [site_directory] = tmp_path.glob("venv/lib/*/site-packages")
    installed_directory = Path(sysconfig.get_path("purelib"))
    shutil.copytree(installed_directory / "msgspec", site_directory / "msgspec")
    (site_directory / "host.pth").write_text(f"{CHECKOUT}\n{installed_directory}\n")
    return tmp_path / "venv/bin/python", site_directory


@pytest.mark.parametrize("sandbox", ["native", "docker"])
def test_play_works_in_venv_behind_symlink(docker, linked_python, sandbox):
    result = run_command(
        linked_python[0], *TOURNEY_ARGV[1:], *PLAY, "gobbler", "--sandbox", sandbox
    )
    assert list_statuses(result) == {"ok"}


def test_play_reports_unreadable_package_as_host_fault(linked_python, tmp_path):
    python, site_directory = linked_python
    (site_directory / "private_package").mkdir(0o700)
    (site_directory / "private_package/__init__.py").touch(0o600)
    source = (CHECKOUT / "submissions/skittles/gobbler/player.py").read_text()
    (tmp_path / "player.py").write_text(f"import private_package\n{source}")
    command = python, *TOURNEY_ARGV[1:], *PLAY, tmp_path / "player.py", "--sandbox", "native"
    remedy = run_command(*command, status=1).stderr.partition("Run: ")[2]
    subprocess.run(shlex.split(remedy), check=True)
    assert list_statuses(run_command(*command)) == {"ok"}


def test_play_runs_binary_with_noexec_temporary_directory(cli, tmp_path):
    cli("new", "skittles", tmp_path / "player", "--language", "cpp")
    (directory := tmp_path / "noexec").mkdir()
    mounts = wrap_with_mounts(f"mount -t tmpfs -o noexec tmpfs {directory}")
    command = *mounts, *TOURNEY_ARGV, *PLAY, tmp_path / "player", "--sandbox", "native"
    assert list_statuses(run_command(*command, TMPDIR=str(directory))) == {"ok"}


def test_auto_selects_native_if_daemon_cannot_see_temporary_directory(docker, tmp_path):
    mounts = wrap_with_mounts(f"mount -t tmpfs tmpfs {tmp_path}")
    result = run_command(*mounts, *TOURNEY_ARGV, *PLAY, "gobbler", TMPDIR=str(tmp_path))
    assert "native (Docker failed to start a container" in result.stderr
    assert list_statuses(result) == {"ok"}


def test_auto_starts_no_trial_container_for_play(docker):
    prelude = "from orchestrator.services import sandbox_selection as selection"
    command = wrap_with_prelude(f"{prelude}; del selection._start_empty_instance")
    assert json.loads(run_command(*command, *PLAY, "gobbler").stdout)["sandbox"] == "docker"


def test_native_treats_denied_chroot_as_missing_namespaces(tmp_path):
    command = [sys.executable, "-c", DENY_CHROOT, *TOURNEY_ARGV, "doctor"]
    # Without a daemon or other toolchains, `doctor` tests only Python.
    command[3:-1] = wrap_with_prelude(
        "from orchestrator.submissions import host_check; del host_check.PROBES[1:]"
    )
    result = run_command(*wrap_with_readable_checkout(command), DOCKER_HOST=f"unix://{tmp_path}/no")
    assert "native: works" in result.stdout and REMEDY in result.stdout


def test_play_works_for_user_in_many_groups():
    command = wrap_with_prelude("import os; os.setgroups(range(1 << 30, (1 << 30) + 800))")
    assert list_statuses(run_command(*command, *PLAY, "gobbler", "--sandbox", "native")) == {"ok"}


def test_run_and_doctor_report_broken_compiler_as_host_fault(cli, tmp_path):
    (compiler := tmp_path / "module/bin/g++").parent.mkdir(parents=True)
    compiler.write_text("#!/bin/sh\necho no licence >&2; exit 1\n")
    compiler.chmod(0o755)
    file = write_course(tmp_path, TOURNAMENTS)
    cli("new", "skittles", tmp_path / "submissions/skittles/group", "--language", "cpp")
    path = f"{compiler.parent}:{os.environ['PATH']}"
    arguments = "run", file, "--dry-run", "--sandbox", "native"
    message = run_command(*TOURNEY_ARGV, *arguments, status=1, PATH=path).stderr
    assert all(text in message for text in ["host is at fault", "no licence", str(compiler)])

    doctor = wrap_with_prelude(
        "from orchestrator.submissions.host_check import PROBES\n"
        "PROBES[:] = [probe for probe in PROBES if probe.language in ('Python', 'C++')]"
    )
    absent_daemon = f"unix://{tmp_path}/absent"
    result = run_command(*doctor, "doctor", status=1, PATH=path, DOCKER_HOST=absent_daemon)
    assert "native: has faults" in result.stdout and "Plays: Python." in result.stdout


@pytest.mark.parametrize("remount", ["mount -o remount,ro $D", "cat /dev/zero > $D/filler || true"])
def test_report_prints_standings_if_directory_is_not_writable(tmp_path, remount):
    store = CHECKOUT / "tests/orchestrator/stores/format-1/store.sqlite"
    script = f"D={tmp_path}; mount -t tmpfs -o size=2m tmpfs $D; cp {store} $D; {remount}"
    result = run_command(*wrap_with_mounts(script), *TOURNEY_ARGV, "report", tmp_path, status=1)
    assert "chatterbox" in result.stdout and str(tmp_path / "games.csv") in result.stderr


def test_dry_run_ignores_store_whose_creation_was_interrupted(cli, tmp_path):
    file = write_course(tmp_path, TOURNAMENTS)
    (tmp_path / "results").mkdir()
    (tmp_path / "results/store.sqlite").touch()
    cli("run", file, "--dry-run", "--sandbox", "none")
    assert (tmp_path / "results/store.sqlite").stat().st_size == 0


def test_commands_without_ray_play_but_do_not_run(tmp_path):
    command = wrap_with_prelude("import sys; sys.modules['ray'] = None")
    assert list_statuses(run_command(*command, *PLAY, "gobbler", "--sandbox", "none")) == {"ok"}
    arguments = "run", write_course(tmp_path, TOURNAMENTS), "--sandbox", "none"
    assert "needs Ray" in run_command(*command, *arguments, status=1).stderr


def test_main_names_wsl2_on_windows():
    prelude = "import click, sys; sys.platform = 'win32'"
    prelude += "; sys.modules.update(fcntl=None, resource=None, termios=None)"
    assert "WSL2" in run_command(*wrap_with_prelude(prelude), *PLAY, "gobbler", status=1).stderr
