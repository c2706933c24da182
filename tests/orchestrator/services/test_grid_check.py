from pathlib import Path

from tests.harness.course import write_course

TOUR_DIRECTORY = Path(__file__).parents[3] / "examples" / "games" / "tour"


def test_check_grid_points_stops_dry_run_at_invalid_instance(cli, tmp_path):
    for name, text in {"a.txt": "0 0", "b.txt": "0 zero", "c.txt": "1 1"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "submissions" / "tour").mkdir(parents=True)
    (tmp_path / "submissions" / "tour" / "g1.py").write_text("pass")
    tournament = {"game": str(TOUR_DIRECTORY), "params": {"towns": {"files": "*.txt"}}}
    process = cli("run", write_course(tmp_path, {"t": tournament}), "--dry-run", status=2)
    assert "tour cannot start with towns=b.txt" in process.stderr
    assert "b.txt, line 1: expected `x y`" in process.stderr
