"""Plays a random legal card."""

import random

from engines.sdk import Player


class Careless(Player):
    def turn(self, request):
        return random.choice(request.playable)
