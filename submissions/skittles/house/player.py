"""The house player: collect one color, and pay each friend in the color that it collects.

Enjoyment grows with the square of a pile, so nearly all of a score comes from the last mouthful or
two. `opponent_model` estimates from the public offers what each friend holds and collects. `market`
then picks the colors with the best expected piles, and makes each offer for one friend. Every round
costs a skittle, so the player eats its least valuable one until that costs more than its offers are
expected to gain.
"""

import math

from market import Market

from engines.skittles.player import Choice, Friend, Mouthful

UNTASTED_BONUS = 1.4  # multiplies the mean liking, since an untasted color may be the best
MAX_WAIT_COST = 1.7  # cost of eating one skittle, relative to an offer's expected gain
DEMAND_VALUE = 0.07  # value of a skittle that a friend collects, per skittle in a dealt pile
# While a pile above the first value is untasted, trade only for a taste above the second.
LARGE_PILE_SIZE, MIN_CERTAIN_TASTE = 8, 0.55


def compute_mean_liking(taste_mean):
    """Return the mean of max(taste, 0). A disliked pile, eaten singly, costs almost nothing."""
    weights = {t / 10: math.exp(t / 10 * taste_mean - t * t / 200) for t in range(-10, 11)}
    return sum(max(taste, 0) * weight for taste, weight in weights.items()) / sum(weights.values())


class House(Friend):
    def __init__(self):
        self.guesses = [
            UNTASTED_BONUS * compute_mean_liking(self.params.taste_mean)
        ] * self.params.colors
        self.market = Market(self.id, self.params, self.guesses)
        self.bid = None

    def eat(self, request):
        hand, market = self.hand, self.market
        if request.round:
            market.record_offers(request.offers, self.bid)
        held = [color for color, count in enumerate(hand) if count]
        if untasted := [color for color in held if color not in self.tastes]:
            return Mouthful(max(untasted, key=hand.__getitem__), 1)

        loss = {color: -market.estimate_gain(hand, color, -1) for color in held}
        demand_value = DEMAND_VALUE * self.params.packet / self.params.colors
        cheapest = min(
            held, key=lambda color: loss[color] + demand_value * market.estimate_demand(color)
        )
        if self.bid and loss[cheapest] <= MAX_WAIT_COST * self.bid.expected:
            return Mouthful(cheapest, 1)
        worst = min(held, key=loss.get)
        return Mouthful(worst, hand[worst] if self.tastes[worst] > 0 else 1)

    def offer(self, request):
        for color, taste in self.tastes.items():
            self.guesses[color] = taste
        self.market.choose_goals(self.hand)
        bid = self.market.choose_bid(self.hand)
        self.bid = bid if bid and not self.is_premature(bid.goal) else None
        return self.bid.create_trade(self.params.colors) if self.bid else None

    def accept(self, request):
        best, best_gain = None, 0
        for offer in filter(self.can_pay, request.offers):
            gain = self.market.evaluate_offer(self.hand, offer)
            if gain > best_gain and not self.is_premature(offer.give.index(max(offer.give))):
                best, best_gain = offer.by, gain
        return Choice(best)

    def is_premature(self, color):
        """Return whether an untasted color may be better to collect than `color`."""
        return self.tastes.get(color, 0) < MIN_CERTAIN_TASTE and any(
            count > LARGE_PILE_SIZE and other not in self.tastes
            for other, count in enumerate(self.hand)
        )
