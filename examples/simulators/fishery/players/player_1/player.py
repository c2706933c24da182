from pathlib import Path

from models.player import Catch, Player

SHARE = float(Path("players/player_1/share.txt").read_text())


class Player1(Player):
    """Takes a constant share of the stock."""

    def choose_catch(self, lake):
        return Catch(self.id, round(lake.stock * SHARE))
