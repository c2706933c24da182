from models.player import MAX_CATCH, Catch, Player
from players.player_2.history import count_catches, get_last_rival_tons


class Player2(Player):
    """Copies its rivals, and takes the maximum in the last three seasons."""

    def choose_catch(self, lake):
        if count_catches(lake, self.id) >= self.season_count - 3:
            return Catch(self.id, MAX_CATCH)
        return Catch(self.id, get_last_rival_tons(lake, self.id))
