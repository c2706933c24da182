"""A starter player. `self.id` is its seat, and `self.params` the game's params."""

import random

from engines.game_template.player import Bidder, Card


class MyBidder(Bidder):
    def bid(self, request):
        """Select a card. `request` has `prize`, your `hand`, and the `previous` round's bids."""
        if request.prize > self.params.cards / 2:
            return Card(random.choice(request.hand[-3:]))
        return Card(min(request.hand))
