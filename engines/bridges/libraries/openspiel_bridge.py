"""Runs an OpenSpiel game as an `Episode`."""

from functools import lru_cache
from typing import Any

import pyspiel

from engines.api import Deal
from engines.bridges.libraries.episode import GameDescription, UnsupportedGameError
from engines.bridges.libraries.messages import OpenSpielAct

_GameType = pyspiel.GameType
_SEED_PARAMS = ("seed", "rng_seed")
_SEED_RANGE = 1 << 31  # a game parameter is a C++ int
_MAX_STEP_COUNT = 100_000
# Their tensors depend on state that the observation string omits, such as the opponent's hand.
_GAMES_WITH_LEAKING_TENSOR = {"dou_dizhu", "go_fish", "kriegspiel", "phantom_go"}
# By default, one game solves ten deals double dummy, which takes seconds.
_BRIEF_PARAMS = {"bridge_uncontested_bidding": {"num_redeals": 1}}


def list_game_names() -> list[str]:
    return sorted(pyspiel.registered_names())


def describe_game(name: str) -> GameDescription:
    """Describe the game `name`, which is in `list_game_names()`."""
    game_type = next(each for each in pyspiel.registered_games() if each.short_name == name)
    if not game_type.default_loadable:
        raise UnsupportedGameError("it needs another game or a file as a parameter")
    if game_type.dynamics == _GameType.Dynamics.MEAN_FIELD:
        raise UnsupportedGameError("it is a mean-field game, which has a population and no seats")
    if game_type.action_structs_only:
        raise UnsupportedGameError("it cannot list its legal actions")
    # Hanabi specifies zeros as placeholders, and leaves them out of a loaded game's parameters.
    loaded_keys = _load_game(name, ()).get_parameters().keys()
    # Seeds come from the deal. A file's content would reach neither game ids nor other nodes.
    param_specs = {
        key: (type(default), default if default or key in loaded_keys else None)
        for key, default in sorted(game_type.parameter_specification.items())
        if key not in _SEED_PARAMS and not key.endswith("_file")
    }
    return GameDescription(name, game_type.long_name, param_specs, _BRIEF_PARAMS.get(name, {}))


def create_episode(name: str, params: dict[str, Any], deal: Deal) -> "OpenSpielEpisode":
    game = _load_game(name, tuple(params.items()))
    specification = game.get_type().parameter_specification
    seed = 1 + deal.secret("library seed") % (_SEED_RANGE - 1)
    if seeds := {key: seed for key in _SEED_PARAMS if key in specification}:
        game = pyspiel.load_game(name, params | seeds)  # it holds a generator, so it is not shared
    return OpenSpielEpisode(game, deal, is_seeded=bool(seeds))


@lru_cache(maxsize=16)
def _load_game(name: str, params: tuple[tuple[str, Any], ...]) -> Any:
    return pyspiel.load_game(name, dict(params))


class OpenSpielEpisode:
    max_step_count = _MAX_STEP_COUNT

    def __init__(self, game: Any, deal: Deal, is_seeded: bool) -> None:
        self._type = game.get_type()
        self.seat_count: int = game.num_players()
        self.has_perfect_information: bool = (
            self._type.information != _GameType.Information.IMPERFECT_INFORMATION
            and not is_seeded  # the state would include the seed of future chance events
        )
        self.worst_score: float = game.min_utility()
        is_constant_sum = self._type.utility in (
            _GameType.Utility.ZERO_SUM,
            _GameType.Utility.CONSTANT_SUM,
        )
        self.winning_score: float | None = (
            game.max_utility() if is_constant_sum and self.seat_count == 2 else None
        )
        self._chance_rng = deal.stream("chance")
        self._history: list[int] = []
        self._sent_counts = [0] * self.seat_count  # by seat: the length of `_history` that it has
        self._state = game.new_initial_state()
        self._resolve_chance()

    def list_active_seats(self) -> list[int]:
        if self._state.is_terminal():
            return []
        if self._state.is_simultaneous_node():
            return [seat for seat in range(self.seat_count) if self._state.legal_actions(seat)]
        return [self._state.current_player()]

    def list_legal_actions(self, seat: int) -> list[int]:
        actions: list[int] = self._state.legal_actions(seat)
        return actions

    def create_request(self, seat: int, legal_actions: list[int]) -> OpenSpielAct:
        state, game_type = self._state, self._type
        request = OpenSpielAct(legal_actions, "", "", [], [])
        if game_type.provides_observation_string:
            request.observation = state.observation_string(seat)
        if self.has_perfect_information:
            request.new_actions = self._history[self._sent_counts[seat] :]
            self._sent_counts[seat] = len(self._history)
            return request
        if game_type.provides_information_state_string:
            request.information_state = state.information_state_string(seat)
        if game_type.short_name in _GAMES_WITH_LEAKING_TENSOR:
            return request
        if game_type.provides_observation_tensor:
            request.tensor = state.observation_tensor(seat)
        elif game_type.provides_information_state_tensor:
            request.tensor = state.information_state_tensor(seat)
        return request

    def apply_actions(self, actions: dict[int, int]) -> None:
        if self._state.is_simultaneous_node():
            ordered = [actions.get(s, pyspiel.INVALID_ACTION) for s in range(self.seat_count)]
            self._state.apply_actions(ordered)
        else:
            ordered = list(actions.values())
            self._state.apply_action(ordered[0])
        self._history += ordered
        self._resolve_chance()

    def get_scores(self) -> list[float]:
        scores: list[float] = self._state.returns()
        return scores

    def _resolve_chance(self) -> None:
        while self._state.is_chance_node():
            outcomes, probabilities = zip(*self._state.chance_outcomes(), strict=True)
            self._history += self._chance_rng.choices(outcomes, probabilities)
            self._state.apply_action(self._history[-1])
