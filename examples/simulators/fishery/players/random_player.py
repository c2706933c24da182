import random

from models.player import MAX_CATCH, Catch, Player


class RandomPlayer(Player):
    def choose_catch(self, lake):
        return Catch(self.id, random.randint(0, MAX_CATCH))
