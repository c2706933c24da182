import stat
from pathlib import Path

import pytest

from engines import catalog
from orchestrator.submissions import builder
from orchestrator.submissions.builder import build_submission, get_cache_directory
from sandbox.backends.selection import select_backend
from sandbox.instances.pool import InstancePool


def test_get_cache_directory_follows_xdg_cache_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert get_cache_directory() == tmp_path / "tourney"
    monkeypatch.setenv("XDG_CACHE_HOME", "")
    assert get_cache_directory() == Path.home() / ".cache/tourney"


def test_build_submission_reuses_private_cache_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    game = catalog.load("gossip")
    files = {"submission.yaml": b"build: echo built > output\nrun: cat output"}
    with InstancePool(select_backend("native", None)[0]) as pool:
        build = build_submission(pool, game, files)
        monkeypatch.setattr(builder, "run_build", lambda *_: pytest.fail("the build ran again"))
        assert build_submission(pool, game, files) == build
    [cache_path] = get_cache_directory().iterdir()
    assert cache_path.read_bytes() == build.archive
    assert stat.S_IMODE(cache_path.stat().st_mode) == 0o600
