"""Write the game of an existing simulator, for `tourney new-game --simulator`."""

from pathlib import Path

import jinja2

from engines.simulator_tree import SIMULATOR_TREE
from orchestrator.scaffolding.simulator_analysis import analyze_simulator

_TEMPLATE_PATH = Path(__file__).with_name("simulator_glue.py.jinja")
_STARTER_GROUPS = ("default_player", "random_player")


def create_simulator_files(name: str, root: Path, game_directory: Path) -> dict[str, bytes]:
    """Return, by path, the glue, a copy of the simulator at `root`, and its players."""
    analysis = analyze_simulator(root, game_directory)
    template = jinja2.Template(_TEMPLATE_PATH.read_text("utf-8"), keep_trailing_newline=True)
    glue = template.render(name=name, tree=SIMULATOR_TREE, analysis=analysis)
    files = {
        "__init__.py": glue.encode(),
        "tournaments.yaml": b"submissions: submissions\n\ntournaments:\n  practice: {game: .}\n",
    }
    files |= {f"{SIMULATOR_TREE}/{path}": data for path, data in analysis.files.items()}
    for group, group_files in analysis.submissions.items():
        files |= {f"submissions/{name}/{group}/{path}": data for path, data in group_files.items()}
        if group in _STARTER_GROUPS and list(group_files) == [f"{group}.py"]:
            files["player/starters/python/player.py"] = group_files[f"{group}.py"]
    return files
