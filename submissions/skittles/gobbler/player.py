"""Eats each color whole, like it or not, and never trades."""

from engines.skittles.player import Friend, Mouthful


class Gobbler(Friend):
    def eat(self, request):
        max_count = max(self.hand)
        return Mouthful(self.hand.index(max_count), max_count)
