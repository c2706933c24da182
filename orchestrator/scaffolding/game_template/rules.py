"""The rules: prizes are drawn in random order, and every seat bids one card for each prize."""

from engines.api import Deal, Illegal, NoMove, Outcome, Play, begin

from .messages import BID, Bid, Card, End, Params, Start


def play(params: Params, deal: Deal) -> Play:
    seats, cards = range(params.players), range(1, params.cards + 1)
    hands = [list(cards) for _ in seats]
    scores, prizes = [0 for _ in seats], [0 for _ in seats]
    yield from begin([Start(hand) for hand in hands])

    def validate_bid(seat: int, reply: Card) -> None:
        if reply.card not in hands[seat]:
            raise Illegal(f'"card" to be one that you hold: {hands[seat]}')

    bids: list[int] = []
    for prize in deal.stream("prizes").sample(cards, len(cards)):
        replies = yield from BID.hear({s: Bid(prize, hands[s], bids) for s in seats}, validate_bid)
        bids = [hands[s][0] if isinstance(r, NoMove) else r.card for s, r in replies.items()]
        for hand, bid in zip(hands, bids, strict=True):
            hand.remove(bid)
        if unique_bids := [bid for bid in bids if bids.count(bid) == 1]:
            winner = bids.index(max(unique_bids))
            scores[winner] += prize
            prizes[winner] += 1

    return Outcome(scores, ends=[End(scores) for _ in seats], seat_metrics={"prizes": prizes})
