"""Kernels and sessions that differ from the usual ones."""

import errno
import subprocess
import sys

import pytest

from sandbox.instances.seccomp_filter import compile_filter

# RHEL 9.7 reports ABI 6, and rejects a ruleset with LANDLOCK_SCOPE_SIGNAL.
CONFINE_ON_RHEL = """
import errno, os, struct, sys
from sandbox.instances.seccomp_filter import compile_filter
from sandbox.supervisor import confinement, syscalls

def call_libc(name, *arguments):
    if name == "syscall" and arguments[0] == syscalls.LANDLOCK_CREATE_RULESET:
        if arguments[1] is None:
            return 6
        if struct.unpack("3Q", arguments[1])[2] & 2:
            raise OSError(errno.EINVAL, "Invalid argument")
    return syscalls.call_libc(name, *arguments)

confinement.call_libc = call_libc
rules = confinement.Confinement([], sys.argv[1], compile_filter(False), None)
rules.apply_to_process(f"{sys.argv[1]}/scratch", {})
try:
    os.kill(os.getppid(), 0)
except OSError:
    print("denied")
"""
CALL_PRCTL = """
import ctypes, sys
from sandbox.supervisor import confinement, syscalls

libc = ctypes.CDLL(None, use_errno=True)
syscalls.call_libc("prctl", 38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
confinement._install_filter(bytes.fromhex(sys.argv[1]))
libc.prctl(int(sys.argv[2]), 0, 0, 0, 0)
print(ctypes.get_errno())
"""
FORK_WITH_OOM_SCORE = """
from pathlib import Path
from sandbox.supervisor.oom_monitor import OomMonitor

score = Path("/proc/self/oom_score_adj")
score.write_text("900")
monitor = OomMonitor(in_container=False)
monitor.begin_forking()
monitor.end_forking()
print(score.read_text())
"""


def run_script(*arguments):
    return subprocess.check_output([sys.executable, "-c", *map(str, arguments)], text=True).strip()


def test_confinement_denies_signals_without_landlock_scope(tmp_path):
    (tmp_path / "scratch").mkdir()
    assert run_script(CONFINE_ON_RHEL, tmp_path) == "denied"


@pytest.mark.parametrize(("option", "is_allowed"), [(50, True), (51, True), (52, False)])
def test_seccomp_filter_allows_sve_vector_length(option, is_allowed):
    error_number = int(run_script(CALL_PRCTL, compile_filter(False).hex(), option))
    assert (error_number != errno.ENOSYS) == is_allowed


def test_oom_monitor_restores_initial_score():
    assert run_script(FORK_WITH_OOM_SCORE) == "900"
