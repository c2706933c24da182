"""The rules of Map that Set."""

from msgspec import UNSET
from msgspec.structs import replace

from engines.api import Asking, Deal, Illegal, NoMove, Outcome, Play, Start, begin

from .messages import ASK, CHOOSE, Ask, Choose, End, Mapping, Move, Params, Previous

GUESSER, ADVERSARY = 0, 1
PENALTY_FACTOR = 10  # a failed round costs this many times n
REPORTED_ARGUMENTS_FACTOR = 32  # `previous.queries` holds at most this many times n arguments


def _check_values(name: str, values: tuple[int, ...], n: int) -> None:
    if len(values) != n or max(values) > n:
        raise Illegal(f'"{name}" to be {n} values, each from 1 to {n}')


def _play_guesser_round(
    round_index: int, mapping: tuple[int, ...], previous: Previous | None
) -> Asking[Previous]:
    """Play the guesser's part of one round."""
    n = len(mapping)
    get_value = (0, *mapping).__getitem__

    def check_move(seat: int, move: Move) -> Move | None:
        if move.guess is not UNSET and move.query is UNSET:
            _check_values("guess", move.guess, n)
            return None
        if move.query is UNSET or move.guess is not UNSET:
            raise Illegal('exactly one of "query" and "guess"')
        query = tuple(sorted(set(move.query)))
        if query and query[-1] > n:
            raise Illegal(f'"query" to contain arguments from 1 to {n}')
        return None if query == move.query else Move(query)

    reported_queries: list[tuple[int, ...]] = []
    query_count = argument_count = 0
    request = Ask(round_index, None, previous)
    while query_count < PENALTY_FACTOR * n:
        move = (yield from ASK.hear({GUESSER: request}, check_move))[GUESSER]
        if isinstance(move, NoMove):
            if move.out or "guess" in move.fields:
                break
            move = Move(())
        if move.guess:
            cost = query_count if move.guess == mapping else PENALTY_FACTOR * n
            return Previous(mapping, move.guess, cost, reported_queries, query_count)
        query = move.query or ()
        query_count += 1
        argument_count += len(query)
        # Without these limits, a guesser could make the adversary read 10 * n * n arguments.
        if query_count <= n and argument_count <= REPORTED_ARGUMENTS_FACTOR * n:
            reported_queries.append(query)
        request = Ask(round_index, sorted(set(map(get_value, query))), None)
    return Previous(mapping, None, PENALTY_FACTOR * n, reported_queries, query_count)


def play(params: Params, deal: Deal) -> Play:
    n = params.n
    yield from begin([Start(), Start()])

    def check_mapping(seat: int, chosen: Mapping) -> None:
        _check_values("mapping", chosen.mapping, n)

    costs, adversary_scores = [], []
    chosen_mapping_costs = []
    guesser_report = adversary_report = None
    for round_index in range(params.rounds):
        request = {ADVERSARY: Choose(round_index, adversary_report)}
        chosen = (yield from CHOOSE.hear(request, check_mapping))[ADVERSARY]
        if isinstance(chosen, NoMove):
            mapping = tuple(deal.stream(f"mapping {round_index}").choices(range(1, n + 1), k=n))
        else:
            mapping = chosen.mapping
        adversary_report = yield from _play_guesser_round(round_index, mapping, guesser_report)
        guesser_report = Previous(mapping, adversary_report.guess, adversary_report.cost)
        costs.append(guesser_report.cost)
        adversary_scores.append(0 if isinstance(chosen, NoMove) else min(guesser_report.cost, n))
        if not isinstance(chosen, NoMove):
            chosen_mapping_costs.append(guesser_report.cost)

    assert guesser_report and adversary_report
    # Default mappings are cheap to solve: counting them would reward making the adversary fault.
    scored_costs = chosen_mapping_costs or costs
    return Outcome(
        scores=[sum(scored_costs) / len(scored_costs), sum(adversary_scores) / params.rounds],
        ends=[End(guesser_report), End(adversary_report)],
        curves={"learning": {GUESSER: costs, ADVERSARY: adversary_scores}},
    )


def play_version_1(params: Params, deal: Deal) -> Play:
    """Score a stored game of version 1, in which the guesser's mean covered every round.

    Version 1 had the same legal moves and costs. Its longer `previous.queries` is not reproduced,
    because neither scores nor replay frames depend on it.
    """
    outcome = yield from play(params, deal)
    costs = outcome.curves["learning"][GUESSER]
    return replace(outcome, scores=[sum(costs) / params.rounds, outcome.scores[ADVERSARY]])
