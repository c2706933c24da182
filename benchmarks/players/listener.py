"""A Gossip guest on the SDK that only listens."""

from engines.gossip.player import Guest, listen


class Listener(Guest):
    def turn(self, turn):
        return listen("left")
