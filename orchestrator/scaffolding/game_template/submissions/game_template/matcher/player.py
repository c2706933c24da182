"""Bid the card that equals the prize."""

from engines.game_template.player import Bidder, Card


class Matcher(Bidder):
    def bid(self, request):
        return Card(request.prize)
