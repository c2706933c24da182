"""Count the wins, draws and losses of each pair of groups, in a game with forfeits."""

from collections import defaultdict
from itertools import permutations
from typing import Any

from orchestrator.model.game_ids import GameSequence
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.storage.store import Store

_WIN, _DRAW, _LOSS = range(3)


def count_pair_records(
    store: Store, seed: str, aggregator: ResultAggregator, role: str
) -> dict[str, Any] | None:
    """Return the matrix of [wins, draws, losses] of the groups in `role`, over the complete deals.

    A group wins against each other group of a game that has a worse score. Return None if the game
    has no forfeits, or no two groups met.
    """
    game = aggregator.game
    if game.on_no_move != "forfeit":
        return None
    signs = {each.name: -1 if each.lower_is_better else 1 for each in game.roles}
    sequence = GameSequence(seed, aggregator.configuration)
    scheduled_games = (
        scheduled_game
        for repeat in aggregator.list_complete_deals()
        for scheduled_game in sequence.list_games_for_deal(int(repeat))
    )
    records: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0, 0])
    for _, result in store.iter_results(scheduled_games):
        for first, second in permutations(result.group_results if result else (), 2):
            if first.role == role and signs[role] == signs[second.role]:
                margin = signs[role] * (first.score - second.score)
                index = _WIN if margin > 0 else _LOSS if margin < 0 else _DRAW
                records[first.group, second.group][index] += 1
    columns = sorted({opponent for _, opponent in records})
    rows = [
        (group, [records.get((group, opponent)) for opponent in columns])
        for group in aggregator.list_groups(role)
    ]
    return {"columns": columns, "rows": rows} if columns else None
