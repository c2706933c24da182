"""Only ever listens, so it learns from others and earns nothing itself."""

import random

from engines.gossip.player import Action, Guest, Turn, listen


class Wallflower(Guest):
    def turn(self, turn: Turn) -> Action:
        return listen("left" if random.random() < 0.5 else "right")
