"""Flat Monte Carlo search, for any turn-based OpenSpiel game of perfect information."""

import random

import pyspiel  # noqa: F401 (imported here, so that it does not count against the first move)

from engines.bridges.libraries.player import Action, OpenSpielPlayer

ROLLOUT_COUNT = 30  # per legal action


def simulate_random_game(state):
    while not state.is_terminal():
        if state.is_chance_node():
            outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(random.choices(outcomes, probabilities)[0])
        else:
            state.apply_action(random.choice(state.legal_actions()))
    return state.returns()


class SearchPlayer(OpenSpielPlayer):
    def act(self, request):
        state = self.get_state()

        def estimate_value(action):
            rollouts = (simulate_random_game(state.child(action)) for _ in range(ROLLOUT_COUNT))
            return sum(returns[self.id] for returns in rollouts)

        return Action(max(request.legal_actions, key=estimate_value))
