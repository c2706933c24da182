"""Runs a PettingZoo environment as an `Episode`."""

import importlib
import inspect
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pettingzoo
from msgspec import Struct

from engines.api import Deal
from engines.bridges.libraries.episode import GameDescription, UnsupportedGameError
from engines.bridges.libraries.messages import PettingZooAct

_MAX_STEP_COUNT = 20_000  # Go has no move limit of its own
_RENDERING_PARAM_PATTERN = re.compile(r"render_.*|screen_.*")


class _Traits(Struct, frozen=True):
    """Facts about an environment that PettingZoo does not declare."""

    get_worst_score: Callable[[Any], float]  # given the unwrapped environment
    is_zero_sum: bool = True
    has_perfect_information: bool = False
    is_simultaneous: bool = False
    seed_bits: int = 63


_BOARD_GAME = _Traits(lambda env: -1, has_perfect_information=True)
# In poker, the worst score is the largest stake of one hand.
_TRAITS = {
    "chess": _BOARD_GAME,
    "connect_four": _BOARD_GAME,
    "go": _BOARD_GAME,
    "tictactoe": _BOARD_GAME,
    "rps": _Traits(lambda env: -env.max_cycles, has_perfect_information=True, is_simultaneous=True),
    "leduc_holdem": _Traits(lambda env: -7),
    "texas_holdem": _Traits(lambda env: -25),
    "texas_holdem_no_limit": _Traits(lambda env: -100),
    "hanabi": _Traits(lambda env: 0, is_zero_sum=False, seed_bits=31),
    "knights_archers_zombies": _Traits(lambda env: 0, is_zero_sum=False, is_simultaneous=True),
}


def list_game_names() -> list[str]:
    return sorted(_map_names_to_specs())


def describe_game(name: str) -> GameDescription:
    """Describe the environment `name`, which is in `list_game_names()`."""
    spec = _map_names_to_specs()[name]
    if spec.name not in _TRAITS:
        raise UnsupportedGameError(
            "a forfeit needs the game's worst score, which is known only for " + ", ".join(_TRAITS)
        )
    module = importlib.import_module(spec.entry_point.partition(":")[0])
    param_specs = {
        key: (type(parameter.default), parameter.default)
        for key, parameter in inspect.signature(module.raw_env).parameters.items()
        if not _RENDERING_PARAM_PATTERN.fullmatch(key)
    }
    return GameDescription(spec.id, f"{spec.name}_v{spec.version}", param_specs)


def create_episode(library_id: str, params: dict[str, Any], deal: Deal) -> "PettingZooEpisode":
    spec = pettingzoo.aec_registry[library_id]
    traits = _TRAITS[spec.name]
    with warnings.catch_warnings(action="ignore"):  # about the precision of observation spaces
        env = spec.make(**params)
        env.reset(seed=deal.secret("library seed") % (1 << traits.seed_bits))
    return PettingZooEpisode(env, traits)


def _map_names_to_specs() -> dict[str, Any]:
    """Map each environment's name, with and without its version, to its registry entry."""
    return {
        name: spec
        for spec in pettingzoo.aec_registry.values()
        for name in (spec.name, f"{spec.name}_v{spec.version}")
    }


class PettingZooEpisode:
    max_step_count = _MAX_STEP_COUNT

    def __init__(self, env: Any, traits: _Traits) -> None:
        self._env, self._is_simultaneous = env, traits.is_simultaneous
        self._agents: list[str] = list(env.possible_agents)
        self.seat_count = len(self._agents)
        self.has_perfect_information = traits.has_perfect_information
        self.worst_score = float(traits.get_worst_score(env.unwrapped))
        self.winning_score = (
            -self.worst_score if traits.is_zero_sum and self.seat_count == 2 else None
        )
        self._scores = [0.0] * self.seat_count
        self._history: list[int] = []
        self._sent_counts = [0] * self.seat_count  # by seat: the length of `_history` that it has
        self._observations: dict[int, Any] = {}  # of the active seats
        self._begin_step()

    def list_active_seats(self) -> list[int]:
        return list(self._observations)

    def list_legal_actions(self, seat: int) -> list[int]:
        observation = self._observations[seat]
        if isinstance(observation, dict):
            actions: list[int] = np.flatnonzero(observation["action_mask"]).tolist()
            return actions
        return list(range(self._env.action_space(self._agents[seat]).n))

    def create_request(self, seat: int, legal_actions: list[int]) -> PettingZooAct:
        observation = self._observations[seat]
        array = observation["observation"] if isinstance(observation, dict) else observation
        array = array.astype(np.int8) if array.dtype == bool else array  # shorter as JSON
        request = PettingZooAct(legal_actions, array.tolist(), self._scores[seat], [])
        if self.has_perfect_information:
            request.new_actions = self._history[self._sent_counts[seat] :]
            self._sent_counts[seat] = len(self._history)
        return request

    def apply_actions(self, actions: dict[int, int]) -> None:
        env, pending = self._env, {self._agents[seat]: action for seat, action in actions.items()}
        while env.agent_selection in pending and not self._is_finished(env.agent_selection):
            self._history.append(pending.pop(env.agent_selection))
            env.step(self._history[-1])
            for agent, reward in env.rewards.items():
                self._scores[self._agents.index(agent)] += float(reward)
            self._remove_finished_agents()
        self._begin_step()

    def get_scores(self) -> list[float]:
        return list(self._scores)

    def _is_finished(self, agent: str) -> bool:
        return bool(self._env.terminations[agent] or self._env.truncations[agent])

    def _remove_finished_agents(self) -> None:
        env = self._env
        while not all(map(self._is_finished, env.agents)) and self._is_finished(
            env.agent_selection
        ):
            env.step(None)

    def _begin_step(self) -> None:
        env = self._env
        agents = [agent for agent in env.agents if not self._is_finished(agent)]
        if agents and not self._is_simultaneous:
            agents = [env.agent_selection]
        self._observations = {self._agents.index(agent): env.observe(agent) for agent in agents}
