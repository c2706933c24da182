import random

from engines.gossip.player import Action, Direction, Guest, Turn, listen, move, talk


class Player(Guest):
    """One guest. `self.known` holds its items, and `turn` reports the previous turn."""

    def turn(self, turn: Turn) -> Action:
        if turn.shakes and not turn.nods:  # the neighbors knew it already
            return move(random.sample(self.free_chairs(), 10))
        side: Direction = random.choice(("left", "right"))
        if random.random() < 0.5:
            return talk(side, random.choice(self.known))
        return listen(side)
