"""The Python SDK for Skittles."""

from engines.sdk import Player

from ..messages import (
    Accept,
    Choice,
    Eat,
    End,
    Mouthful,
    Offer,
    OpenOffer,
    Params,
    PastOffer,
    Start,
    Trade,
)
from ..rules import has_skittles

__all__ = [
    "Accept",
    "Choice",
    "Eat",
    "End",
    "Friend",
    "Mouthful",
    "Offer",
    "OpenOffer",
    "PastOffer",
    "Trade",
]


class Friend(Player[Params]):
    """One friend. The SDK keeps these attributes up to date; do not modify them."""

    hand: tuple[int, ...]  # your skittle count per color
    tastes: dict[int, float]  # your taste for each color that you have eaten

    def eat(self, request: Eat) -> Mouthful:
        """Return `Mouthful(color, count)`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method eat(self, request)")

    def offer(self, request: Offer) -> Trade | None:
        """Return `Trade(give, want)`, or None for no offer."""
        return None

    def accept(self, request: Accept) -> Choice | None:
        """Return `Choice(offer.by)` for one of `request.offers`, or None."""
        return None

    def can_pay(self, offer: OpenOffer) -> bool:
        """Return whether your hand covers `offer.want`."""
        return has_skittles(self.hand, offer.want)

    def _prepare(self, start: Start) -> None:
        self.hand, self.tastes = start.hand, {}
        self._enjoyment_before_mouthful = 0.0

    def _track(self, request: Eat | Offer | Accept | End) -> None:
        if isinstance(request, Offer):
            self._track_mouthful(request.hand, request.gained)
        elif isinstance(request, End):
            self._track_mouthful(
                (0,) * len(self.hand), request.enjoyment - self._enjoyment_before_mouthful
            )
        else:
            self.hand = request.hand
            if isinstance(request, Eat):
                self._enjoyment_before_mouthful = request.enjoyment

    def _track_mouthful(self, new_hand: tuple[int, ...], gained: float) -> None:
        for color, (before, after) in enumerate(zip(self.hand, new_hand, strict=True)):
            if before != after:
                self.tastes.setdefault(color, gained / (before - after) ** 2)
        self.hand = new_hand
