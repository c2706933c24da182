from engines.skittles.player import Accept, Choice, Eat, Friend, Mouthful, Offer, OpenOffer, Trade


class Player(Friend):
    """One friend. `self.hand` counts its skittles; `self.tastes` has the colors that it ate."""

    def eat(self, request: Eat) -> Mouthful:
        held = [color for color, count in enumerate(self.hand) if count]
        color = min(held, key=lambda color: self.tastes.get(color, -2))  # untried, then the worst
        return Mouthful(color, self.hand[color] if self.tastes.get(color, 0) > 0 else 1)

    def offer(self, request: Offer) -> Trade | None:
        return None  # or Trade(give, want): a count per color in each, with equal sums

    def accept(self, request: Accept) -> Choice | None:
        good = [offer for offer in request.offers if self.can_pay(offer) and self.gain(offer) > 0]
        return Choice(max(good, key=self.gain).by) if good else None

    def gain(self, offer: OpenOffer) -> float:
        return sum(taste * (offer.give[c] - offer.want[c]) for c, taste in self.tastes.items())
