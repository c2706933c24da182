"""Faces the way that other minglers expect, tells good items that are still fresh, and moves on."""

import random

from engines.gossip.player import Action, Guest, Turn, listen, move, talk


class Mingler(Guest):
    def __init__(self) -> None:
        self.appeal = {self.known[0]: float(self.known[0])}  # an item's value, less as it is told

    def turn(self, turn: Turn) -> Action:
        if turn.heard:
            self.appeal[turn.heard[0]] = turn.heard[0]
        roll = random.random()
        if roll < 0.1:
            free = self.free_chairs()
            random.shuffle(free)
            return move(free)
        # Talkers face right on even turns and left on odd ones, and listeners face them.
        even = turn.turn % 2 == 0
        if roll < 0.45:
            item = max(self.appeal, key=self.appeal.__getitem__)
            self.appeal[item] /= 2
            return talk("right" if even else "left", item)
        return listen("left" if even else "right")
