import re

from orchestrator.cli.commands.run import run_tournaments
from orchestrator.services.run_scope import RunOptions
from tests.harness.course import write_course


def test_estimate_duration_is_printed_by_dry_run_with_hint_for_large_schedule(tmp_path, capsys):
    skittles = {"game": "skittles", "params": {"players": 2, "packet": 3}}
    tournaments = {"large": skittles | {"repeats": 1000}, "small": skittles | {"repeats": "auto"}}
    course_path = write_course(tmp_path, tournaments, sandbox="none", preload=[])
    assert run_tournaments(course_path, RunOptions(workers=3), dry_run=True)
    stdout, stderr = capsys.readouterr()
    assert "Validated 3 of 3 submissions" in stderr
    assert re.search(r"duration: up to [\d:]+ with --workers 3, from [2-8] trial games", stdout)
    assert "The schedule of large is large. `repeats: auto`" in stdout
    assert not (tmp_path / "results").exists()
