"""The Python SDK: what a group's player imports."""

from engines.sdk import Player

from ..messages import Bid, Card, End, Params

__all__ = ["Bid", "Bidder", "Card", "End"]


class Bidder(Player[Params]):
    """The base class of a player. It has one method per request type, named in lower case."""

    def bid(self, request: Bid) -> Card:
        raise NotImplementedError(f"{type(self).__name__} must implement bid(self, request)")
