import subprocess
import sys
from importlib import metadata

import pytest

from orchestrator.services.container import build_context
from sandbox.instances.program import write_files


def test_build_context_pins_library_extras_to_host_versions():
    pytest.importorskip("pettingzoo")
    files = build_context.read_context_files()
    requirements, constraints = (
        files["requirements.txt"].decode(),
        files["constraints.txt"].decode(),
    )
    assert "open-spiel" in requirements and "pettingzoo[classic]" in requirements
    assert "pytest" not in requirements and "numpy" not in constraints
    for name in "open-spiel", "pettingzoo", "chess", "rlcard", "shimmy", "pygame-ce":
        assert f"{name}=={metadata.version(name)}" in constraints.split()


def test_build_context_omits_extras_that_host_lacks(monkeypatch):
    monkeypatch.setattr(build_context, "_find_version", lambda requirement: None)
    files = build_context.read_context_files()
    assert b"spiel" not in files["requirements.txt"] and not files["constraints.txt"]


def test_build_context_contains_installed_game_and_its_requirements(tmp_path, monkeypatch):
    site_files = {
        "ourcourse/__init__.py": b"",
        "ourcourse/auction/__init__.py": b"from engines.skittles import GAME",
        "ourcourse-1.dist-info/entry_points.txt": b"[tourney.games]\nauction = ourcourse.auction",
        "ourcourse-1.dist-info/METADATA": (
            b"Name: ourcourse\nVersion: 1\nRequires-Dist: shapely>=2\nRequires-Dist: tourney_runner"
        ),
    }
    write_files(tmp_path / "site", site_files)
    monkeypatch.syspath_prepend(tmp_path / "site")
    files = build_context.read_context_files()
    assert (
        b"shapely>=2" in files["requirements.txt"] and b"tourney" not in files["requirements.txt"]
    )

    write_files(tmp_path / "context", files)
    source = tmp_path / "context/source"
    script = "from engines import catalog; print(catalog._resolve_reference('auction', None)[1])"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=source, text=True)
    assert output.strip() == str(source / "ourcourse/auction")
