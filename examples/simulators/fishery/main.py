"""Plays one game in one process: `python main.py [SEED]`."""

import random
import sys

from core.engine import Engine
from players.player_1.player import Player1
from players.player_2.player import Player2

if __name__ == "__main__":
    random.seed(int(sys.argv[1]) if sys.argv[1:] else None)
    print(list(Engine([Player1, Player2], season_count=12).play_seasons().values()))
