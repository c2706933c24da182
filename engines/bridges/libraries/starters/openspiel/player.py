import random

from engines.bridges.libraries.player import Action, OpenSpielPlayer


class MyPlayer(OpenSpielPlayer):
    def act(self, request):
        # `self.id` is your player index, and `request.observation` is what you see.
        # With perfect information, `self.get_state()` returns a `pyspiel.State` to search.
        # Otherwise, see also `request.information_state` and `request.tensor`.
        return Action(random.choice(request.legal_actions))
