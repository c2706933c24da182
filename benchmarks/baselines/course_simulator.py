"""Play games sequentially in a checkout of the course's Gossip simulator.

Arguments: the checkout, a JSON list of [turns, teams], and optionally a seed. The last line of
stdout is a JSON list of the group scores. Logs go to the working directory.
"""

import importlib
import json
import sys
from argparse import Namespace
from pathlib import Path
from unittest.mock import MagicMock

sys.path.insert(0, sys.argv[1])
# Stub the GUI libraries, and team 5, whose model file is missing.
for module_name in "tkinter", "PIL", "players.team_5":
    sys.modules[module_name] = MagicMock(__all__=[])
simulator = importlib.import_module("wedding_gossip")
Path("logs").mkdir(exist_ok=True)
seed, group_scores = int(sys.argv[3]) if sys.argv[3:] else 1, []
for turns, teams in json.loads(sys.argv[2]):
    game = simulator.WeddingGossip(
        Namespace(teams=teams, seed=seed, scale=10, turns=turns, gui="False", interval=1, run=1)
    )
    group_scores.append(game.group_score / 90)
print(json.dumps(group_scores))
