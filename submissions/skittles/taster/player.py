"""Tastes each color, eats what it likes in one go and the rest one by one. Never trades."""

from engines.skittles.player import Friend, Mouthful


class Taster(Friend):
    def eat(self, request):
        held = [color for color, count in enumerate(self.hand) if count]
        for color in held:
            if color not in self.tastes:
                return Mouthful(color, 1)
        best = max(held, key=self.tastes.get)
        return Mouthful(best, self.hand[best] if self.tastes[best] > 0 else 1)
