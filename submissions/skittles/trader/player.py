"""Tastes each color, then trades for its favorite while it eats the others singly."""

import random

from engines.skittles.player import Choice, Friend, Mouthful, Trade

LAST_TRADING_ROUND = 25  # the round from which it eats what it likes in one go


class Trader(Friend):
    def rank_colors(self):
        """Return the held and tasted colors, in ascending order of taste."""
        return sorted((color for color in self.tastes if self.hand[color]), key=self.tastes.get)

    def eat(self, request):
        for color, count in enumerate(self.hand):
            if count and color not in self.tastes:
                return Mouthful(color, 1)
        worst = self.rank_colors()[0]
        alone = self.hand[worst] == sum(self.hand)
        if self.tastes[worst] > 0 and (alone or request.round >= LAST_TRADING_ROUND):
            return Mouthful(worst, self.hand[worst])
        return Mouthful(worst, 1)

    def offer(self, request):
        ranking = self.rank_colors()
        if len(ranking) < 2:
            return None
        spare, favorite = random.choice(ranking[:-1]), ranking[-1]
        give, want = [0] * len(self.hand), [0] * len(self.hand)
        give[spare] = want[favorite] = random.randint(1, self.hand[spare])
        return Trade(give, want)

    def evaluate_hand(self, hand):
        """Return the enjoyment in `hand`. An untasted color counts as 0."""
        return sum(s * hand[color] ** (2 if s > 0 else 1) for color, s in self.tastes.items())

    def accept(self, request):
        best, best_value = None, self.evaluate_hand(self.hand)
        for offer in filter(self.can_pay, request.offers):
            after = [n + a - b for n, a, b in zip(self.hand, offer.give, offer.want, strict=True)]
            if self.evaluate_hand(after) > best_value:
                best, best_value = offer.by, self.evaluate_hand(after)
        return Choice(best)
