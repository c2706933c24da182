"""Estimate from the public offers what another friend holds and collects."""

import math

# How much requesting a color, and giving it away, change `interest`.
INTEREST_GAIN, INTEREST_LOSS = 0.4, 0.7
ACTIVITY_DECAY = 0.75  # multiplies `activity` in a round without an offer or a trade
WILLINGNESS_DECAY = 0.7  # multiplies `willingness` after a declined offer
STOCK_DECAY = 0.9  # multiplies the stock that a declined offer requested
# Its taste for a color at `interest` 0 and 1. The maximum exceeds 1 because that pile will grow.
MIN_TASTE, MAX_TASTE = 0.15, 1.2


class OpponentModel:
    """Estimates of one friend. Each list has an entry per color."""

    def __init__(self, params):
        colors = params.colors
        self.stock = [params.packet / colors] * colors
        self.stock_deviation = math.sqrt(params.packet * (colors - 1)) / colors
        self.interest = [1 / min(colors, params.players)] * colors  # P(collects)
        self.willingness = [1.0] * colors  # falls with each declined offer
        self.activity = 1.0  # the probability that it still trades

    def record_round(self):
        """Record that it ate a skittle, probably of a color that it does not collect."""
        weights = [
            (n > 0) * (1.01 - interest)
            for n, interest in zip(self.stock, self.interest, strict=True)
        ]
        total = sum(weights) or 1
        self.stock = [
            max(0, n - weight / total) for n, weight in zip(self.stock, weights, strict=True)
        ]
        self.activity *= ACTIVITY_DECAY

    def record_trade(self, pays, gets, done):
        """Record a trade that it offered or accepted, and that was executed if `done`."""
        self.activity, size = 1.0, sum(pays)
        for color, (paid, got) in enumerate(zip(pays, gets, strict=True)):
            if got > paid:
                self.interest[color] += (
                    INTEREST_GAIN * (got - paid) / size * (1 - self.interest[color])
                )
            elif paid > got:
                self.interest[color] *= 1 - INTEREST_LOSS * (paid - got) / size
                self.stock[color] = max(self.stock[color], paid)
            if done:
                self.stock[color] += got - paid

    def record_refusal(self, color):
        """Record that it declined an offer that was made for it."""
        self.willingness[color] *= WILLINGNESS_DECAY
        self.stock[color] *= STOCK_DECAY

    def estimate_payment_probability(self, color, count):
        """Return the probability that it holds `count` of `color` and would trade them."""
        holds = convert_to_probability(
            (self.stock[color] - count + 0.5) / (self.stock_deviation + 0.5)
        )
        return holds * self.activity * self.willingness[color]

    def estimate_gain(self, color, change):
        """Return the enjoyment that it would gain from `change` to one pile."""
        taste = MIN_TASTE + (MAX_TASTE - MIN_TASTE) * self.interest[color]
        return taste * change * (2 * max(self.stock[color], -change) + change)


def convert_to_probability(margin):
    """Convert `margin` to a probability: 0.5 at 0, and 0.88 at 1."""
    return (1 + math.tanh(margin)) / 2
