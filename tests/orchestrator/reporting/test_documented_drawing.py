"""The manual's example drawing renders the manual's example game."""

import re
from pathlib import Path

from engines import catalog
from orchestrator.reporting.replay_page import render_replay
from tests.harness.scripted_games import play_scripted_game

DOCS_DIRECTORY = Path(__file__).parents[3] / "docs"


def find_code_block(substring):
    [block] = [
        block
        for path in DOCS_DIRECTORY.rglob("*.md")
        for block in re.findall(r"```\w+\n(.*?)```", path.read_text("utf-8"), re.DOTALL)
        if substring in block
    ]
    return block


def test_render_replay_runs_documented_drawing(tmp_path, open_page):
    directory = tmp_path / "nim"
    directory.mkdir()
    (directory / "__init__.py").write_text(find_code_block('title="Nim"'), "utf-8")
    (directory / "drawing.py").write_text(find_code_block("def frames"), "utf-8")
    (directory / "drawing.js").write_text(find_code_block("function drawing"), "utf-8")
    game = catalog.load(str(directory))
    record, outcome = play_scripted_game(game, {"pile": 50})

    tab = open_page(render_replay(game, {"pile": 50}, record, ["ann", "bob"], "a game"))
    tab.keyboard.press("End")
    assert tab.inner_text("#caption").endswith("0 stones left")
    assert tab.inner_text("#stage h3") == f"{'ann' if outcome.scores[0] else 'bob'} takes 1"
