"""Which colors to collect, what a trade is worth, and which offer to make."""

from typing import NamedTuple

from opponent_model import OpponentModel, convert_to_probability

from engines.skittles.player import Trade

OBTAINABLE_SHARE = 0.85  # of a color's tradable skittles, for a collector without rivals
RIVAL_WEIGHT = 0.8  # skittles that a rival gets for each one that this player gets
FRIEND_WEIGHT = 0.4  # weight of a friend's estimated gain
REQUESTED_SHARE = 0.8  # of a friend's estimated stock; a request above the real stock fails
OWN_LOSS_WEIGHT = 0.4  # weight of this player's loss when it chooses the payment
MIN_ACTIVITY = 0.03  # a less active friend is ignored
MAX_GOALS = 3  # bounds the work per offer when there are many colors


class Bid(NamedTuple):
    """An offer made for one friend: `give`, a count by color, for as many of the color `goal`."""

    expected: float  # its gain, times the probability that it is taken
    friend: OpponentModel
    goal: int
    give: dict[int, int]

    def create_trade(self, colors):
        give = [self.give.get(color, 0) for color in range(colors)]
        return Trade(give, [sum(give) * (color == self.goal) for color in range(colors)])


class Market:
    """One player's view of the table. `tastes` is its list of tastes, with guesses for the rest."""

    def __init__(self, seat_id, params, tastes):
        self.seat_id, self.tastes = seat_id, tastes
        self.opponents = {
            seat: OpponentModel(params) for seat in range(params.players) if seat != seat_id
        }
        self.traders = list(self.opponents.values())  # those that still trade
        self.friend_weight = FRIEND_WEIGHT / len(self.opponents)  # the score counts their mean
        self.goals = {}  # the colors that it collects, best first, and how many more it expects

    def record_offers(self, offers, bid):
        """Learn from the offers of a round in which this player made `bid`, or None."""
        for friend in self.traders:
            friend.record_round()
        for offer in offers:
            taken = offer.taken_by is not None
            if offer.by != self.seat_id:
                self.opponents[offer.by].record_trade(offer.give, offer.want, taken)
            elif not taken and not offer.withdrawn:
                bid.friend.record_refusal(bid.goal)
            if taken and offer.taken_by != self.seat_id:
                self.opponents[offer.taken_by].record_trade(offer.want, offer.give, True)
        self.traders = [
            friend for friend in self.opponents.values() if friend.activity > MIN_ACTIVITY
        ]

    def estimate_demand(self, color):
        """Return the expected number of friends that collect `color`."""
        return sum(friend.activity * friend.interest[color] for friend in self.traders)

    def estimate_supply(self, color):
        """Return the expected number of skittles of `color` that this player can obtain."""
        tradable = rivals = 0
        for friend in self.traders:
            interest = friend.interest[color]
            tradable += (
                friend.activity * friend.willingness[color] * friend.stock[color] * (1 - interest)
            )
            rivals += friend.activity * interest**2
        return OBTAINABLE_SHARE * tradable / (1 + RIVAL_WEIGHT * rivals)

    def choose_goals(self, hand):
        """Fill the hand's capacity, which trades never increase, with the most valuable piles."""
        tastes, capacity = self.tastes, sum(hand)
        piles = {c: held + self.estimate_supply(c) for c, held in enumerate(hand) if tastes[c] > 0}
        self.goals = {}
        while piles and capacity > 0:
            best = max(piles, key=lambda color: tastes[color] * min(capacity, piles[color]) ** 2)
            pile = piles.pop(best)
            self.goals[best] = max(0, min(capacity, pile) - hand[best])
            capacity -= pile

    def estimate_gain(self, hand, color, change):
        """Return the enjoyment from `change` to one pile, at the pile's expected final size."""
        taste = self.tastes[color]
        if taste <= 0:
            return taste * change
        return taste * change * (2 * (hand[color] + self.goals.get(color, 0)) + change)

    def evaluate_offer(self, hand, offer):
        """Return what accepting `offer` adds to the score, including the maker's share."""
        maker = self.opponents[offer.by]
        return sum(
            self.estimate_gain(hand, color, got - paid)
            + self.friend_weight * maker.estimate_gain(color, paid - got)
            for color, (got, paid) in enumerate(zip(offer.give, offer.want, strict=True))
            if got != paid
        )

    def choose_bid(self, hand):
        """Return the bid with the highest expected gain, or None if no gain is positive."""
        best = max(self.generate_bids(hand), key=lambda bid: bid.expected, default=None)
        return best if best and best.expected > 0 else None

    def generate_bids(self, hand):
        """Ask each friend for each goal, paying first with what that friend likes best."""
        goals = list(self.goals)
        urgent = sorted(goals, key=lambda goal: -self.estimate_gain(hand, goal, self.goals[goal]))
        cost = {
            c: OWN_LOSS_WEIGHT * self.estimate_gain(hand, c, 1)
            for c, held in enumerate(hand)
            if held
        }
        for friend in self.traders:
            payment_colors = sorted(
                cost, key=lambda color: cost[color] - friend.estimate_gain(color, 1)
            )
            for goal in urgent[:MAX_GOALS]:
                kept = goals[: goals.index(goal) + 1]
                if spare := [color for color in payment_colors if color not in kept]:
                    max_count = max(1, round(REQUESTED_SHARE * friend.stock[goal]))
                    for count in {max_count, min(max_count, hand[spare[0]])}:
                        yield self.create_bid(hand, friend, goal, take_in_order(hand, spare, count))

    def create_bid(self, hand, friend, goal, give):
        count = sum(give.values())
        own_gain, won, lost = (
            self.estimate_gain(hand, goal, count),
            0,
            -friend.estimate_gain(goal, -count),
        )
        for color, given in give.items():
            own_gain += self.estimate_gain(hand, color, -given)
            won += friend.estimate_gain(color, given)
        taken = friend.estimate_payment_probability(goal, count) * convert_to_probability(
            (won - lost) / (won + lost)
        )
        return Bid(taken * (own_gain + self.friend_weight * (won - lost)), friend, goal, give)


def take_in_order(hand, colors, count):
    """Take up to `count` skittles from `hand`, exhausting `colors` in order."""
    taken = {}
    for color in colors:
        if count:
            taken[color] = min(count, hand[color])
            count -= taken[color]
    return taken
