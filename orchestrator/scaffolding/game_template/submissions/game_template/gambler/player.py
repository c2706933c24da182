"""Bid a random card."""

import random

from engines.game_template.player import Bidder, Card


class Gambler(Bidder):
    def bid(self, request):
        return Card(random.choice(request.hand))
