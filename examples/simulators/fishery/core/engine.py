"""Boats fish one lake in turn. The remaining stock grows after each season."""

import json
import random
import uuid
from pathlib import Path

from models.player import MAX_CATCH, Catch, Lake


class Engine:
    def __init__(self, player_classes, season_count):
        growth_rates = json.loads(Path("data/growth_rates.json").read_text())
        self.lake = Lake(
            random.randint(20, 30) * len(player_classes), [], random.choice(growth_rates)
        )
        self.players = [cls(uuid.uuid4(), season_count) for cls in player_classes]
        self.season_count = season_count

    def play_seasons(self):
        """Return the tons that each boat caught, by its id."""
        totals = {player.id: 0 for player in self.players}
        for _ in range(self.season_count):
            for player in random.sample(self.players, len(self.players)):
                tons = min(self._request_tons(player), self.lake.stock)
                self.lake.stock -= tons
                self.lake.history.append(Catch(player.id, tons))
                totals[player.id] += tons
            self.lake.stock += round(self.lake.stock * self.lake.growth_rate)
        return totals

    def _request_tons(self, player):
        try:
            return max(0, min(int(player.choose_catch(self.lake).tons), MAX_CATCH))
        except Exception as error:
            print(f"Boat {player.id} skips the season: {error}")
            return 0
