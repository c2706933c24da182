import re
from pathlib import Path

import pytest

from orchestrator.authoring.conformance import Effort, run_conformance_checks
from orchestrator.authoring.errors import ConformanceError

GUIDE = Path(__file__).parents[3] / "docs" / "writing-a-game.md"
UNDECLARED = ("__init__.py", '    on_no_move="default",\n', "")


def run_checks(directory, **options):
    effort = Effort(max_deals=5, hash_seeds=())
    return list(run_conformance_checks(str(directory), effort=effort, **options))


def test_run_conformance_checks_passes_unchanged_game_without_choice(create_game):
    report = run_checks(create_game(UNDECLARED))
    assert any(line.startswith("note: choose what happens") for line in report)
    assert report[-1] == "ok: the game matches golden.txt"


def test_run_conformance_checks_requires_choice_for_changed_rules(create_game):
    directory = create_game(UNDECLARED, ("rules.py", "+= prize", "+= 2 * prize"))
    with pytest.raises(ConformanceError, match=r"not written.*on_no_move"):
        run_checks(directory, update_golden=True)


def test_check_forfeits_rejects_game_that_plays_default_moves(create_game):
    directory = create_game(("__init__.py", '"default"', '"forfeit"'))
    with pytest.raises(ConformanceError, match="was out or replied illegally and scored"):
        run_checks(directory)


def test_check_forfeits_accepts_game_of_guide(tmp_path):
    (tmp_path / "nim").mkdir()
    source = re.search(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "nim" / "__init__.py").write_text(source)
    report = run_checks(tmp_path / "nim", update_golden=True)
    assert "ok: a seat that forfeits gets the worst score" in report
