"""The rules that all library games share: steps, legality and forfeits."""

import importlib
from functools import lru_cache, partial
from types import ModuleType
from typing import Any

from engines import api
from engines.bridges.libraries.episode import Episode
from engines.bridges.libraries.messages import Action, LibraryEnd, LibraryStart


def import_bridge(library_name: str) -> ModuleType:
    """Import the module that defines `describe_game` and `create_episode` for a library."""
    return importlib.import_module(f"{__package__}.{library_name}_bridge")


@lru_cache(maxsize=1024)
def count_seats(library: api.Library, library_params: tuple[tuple[str, Any], ...]) -> int:
    """Return the number of seats. Raise `ValueError` if the library rejects `library_params`."""
    try:
        episode = _create_episode(library, dict(library_params), api.Deal(b""))
        for seat in episode.list_active_seats():
            episode.create_request(seat, episode.list_legal_actions(seat))
    except Exception as error:  # the libraries validate with assertions and arbitrary exceptions
        reason = " ".join(str(error).split()) or type(error).__name__
        raise ValueError(f"{library.name} rejects {dict(library_params)}: {reason}") from None
    if episode.seat_count < 1:
        raise ValueError(f"{dict(library_params)} gives a game without seats")
    return episode.seat_count


def play_episode(
    library: api.Library,
    question: api.Question[Any, Action],
    library_params: dict[str, Any],
    deal: api.Deal,
) -> api.Play:
    """Play one game. A seat that is out or replies illegally gets the worst score.

    In a constant-sum game of two seats, a forfeit ends the game. Any other game continues with
    random actions for that seat, so that the other seats' own moves still decide their scores.
    """
    episode = _create_episode(library, library_params, deal)
    seats = range(episode.seat_count)
    start = LibraryStart(
        library_id=library.game_id,
        library_params=library_params,
        seat_count=episode.seat_count,
        has_perfect_information=episode.has_perfect_information,
    )
    start_moves = yield api.Step(dict.fromkeys(seats, start), api.Reply)
    forfeited_seats = {seat for seat, move in start_moves.items() if isinstance(move, api.NoMove)}
    substitute_rng = deal.stream("forfeited seats")
    for _ in range(episode.max_step_count):
        is_decided = forfeited_seats and episode.winning_score is not None
        if is_decided or len(forfeited_seats) == episode.seat_count:
            break
        legal_actions = {s: episode.list_legal_actions(s) for s in episode.list_active_seats()}
        if not legal_actions:
            break
        requests = {
            seat: episode.create_request(seat, actions)
            for seat, actions in legal_actions.items()
            if seat not in forfeited_seats
        }
        actions = {}
        if requests:
            moves = yield from question.hear(requests, partial(_check_action, legal_actions))
            actions = {s: move.action for s, move in moves.items() if isinstance(move, Action)}
            forfeited_seats |= moves.keys() - actions.keys()
        episode.apply_actions(
            {
                seat: actions[seat] if seat in actions else substitute_rng.choice(choices)
                for seat, choices in legal_actions.items()
            }
        )
    scores = _compute_scores(episode, forfeited_seats)
    return api.Outcome(scores, ends=[LibraryEnd(score) for score in scores])


def _create_episode(library: api.Library, params: dict[str, Any], deal: api.Deal) -> Episode:
    episode: Episode = import_bridge(library.name).create_episode(library.game_id, params, deal)
    return episode


def _check_action(legal_actions: dict[int, list[int]], seat: int, reply: Action) -> None:
    if reply.action not in legal_actions[seat]:
        raise api.Illegal("an `action` that is in `legal_actions`")


def _compute_scores(episode: Episode, forfeited_seats: set[int]) -> list[float]:
    if forfeited_seats and episode.winning_score is not None:
        scores = [episode.winning_score] * episode.seat_count
    else:
        scores = episode.get_scores()
    # Some games declare a lower bound that their scores can fall below.
    worst_score = min(episode.worst_score, *scores)
    return api.Forfeit(sorted(forfeited_seats)).assign_scores(scores, worst_score)
