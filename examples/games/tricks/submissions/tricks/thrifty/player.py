"""Leads its highest card, and otherwise plays a high card only to beat the other team."""

from engines.sdk import Player


class Thrifty(Player):
    def turn(self, request):
        if not request.trick:
            return max(request.playable)
        suit = request.trick[0][1].suit
        best_card, best_seat = max(
            (card, seat) for seat, card in request.trick if card.suit == suit
        )
        winning_cards = [
            card for card in request.playable if card.suit == suit and card > best_card
        ]
        if not winning_cards or best_seat % 2 == self.id % 2:
            return min(request.playable)
        return min(winning_cards) if len(request.trick) == 3 else max(winning_cards)
