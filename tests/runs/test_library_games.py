"""A tournament of a library game on Ray, and the commands that read its results."""

import base64
import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

from tests.harness.course import read_csv_rows, write_course

GAME = "openspiel:connect_four"
SEARCH_PLAYER = Path(__file__).parents[2] / "examples" / "library_players" / "search.py"


def test_run_ranks_search_above_starter_and_crashing_player(cli, tmp_path):
    pytest.importorskip("pyspiel")
    submissions, results = tmp_path / "submissions" / "connect_four", tmp_path / "results"
    cli("new", GAME, submissions / "starter")
    shutil.copy(SEARCH_PLAYER, submissions)
    starter = (submissions / "starter" / "player.py").read_text()
    (submissions / "crasher.py").write_text(starter.replace("return Action", "raise OSError"))
    cli("run", write_course(tmp_path, {"board": {"game": GAME, "repeats": 2}}), "--workers", 1)

    standings = read_csv_rows(results, "standings.csv")
    assert [row["group"] for row in standings][:3] == ["search", "starter", "crasher"]
    data = re.search(r'id="data"[^>]*>([^<]+)', (results / "report.html").read_text())[1]
    chart_data = json.dumps(json.loads(gzip.decompress(base64.b64decode(data))))
    assert '["search", [[4, 0, 0], null, [4, 0, 0]]]' in chart_data
    assert '["crasher", [null, [0, 0, 4], [0, 0, 4]]]' in chart_data
    assert "12 games verified, 0 differ" in cli("verify", results).stdout
    cli("publish", results)
    (group_store,) = results.glob("**/search/**/store.sqlite")
    assert "8 games verified, 0 differ" in cli("verify", group_store.parent).stdout
