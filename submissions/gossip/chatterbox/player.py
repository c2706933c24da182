"""Talks or listens at random, and now and then takes a free chair."""

import random

from engines.gossip.player import Action, Direction, Guest, Turn, listen, move, talk


class Chatterbox(Guest):
    def turn(self, turn: Turn) -> Action:
        roll = random.random()
        if roll < 0.02:
            return move([random.choice(self.free_chairs())])
        side: Direction = "left" if random.random() < 0.5 else "right"
        if roll < 0.5:
            return talk(side, random.choice(self.known))
        return listen(side)
