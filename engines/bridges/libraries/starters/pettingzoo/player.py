import random

from engines.bridges.libraries.player import Action, PettingZooPlayer


class MyPlayer(PettingZooPlayer):
    def act(self, request):
        # `request.observation` is your observation array, as nested lists.
        # With perfect information, `self.create_environment()` returns a copy of the game.
        return Action(random.choice(request.legal_actions))
