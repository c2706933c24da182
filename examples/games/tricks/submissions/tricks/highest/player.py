"""Always plays its highest card."""

from engines.sdk import Player


class Highest(Player):
    def turn(self, request):
        return max(request.playable)
