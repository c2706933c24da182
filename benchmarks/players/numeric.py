"""A Gossip guest that uses numpy."""

import numpy as np

from engines.gossip.player import Guest, listen, talk


class Numeric(Guest):
    def turn(self, turn):
        sample = np.random.random()
        return talk("right", max(self.known)) if sample < 0.5 else listen("left")
