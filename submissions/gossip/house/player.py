"""The staff's baseline: a shared script among house guests, and a greedy strategy among others.

Ids, seating and the number of turns are common knowledge, so guests that run the same code can
follow one script without messages (`script.py`, with `seating.py`). The script also says what each
guest should see the others do. Anything else means that other groups are present, and from then on
the guest plays for its own score (`solo.py`).
"""

from script import run_script
from solo import SoloStrategy

from engines.gossip.player import Action, Guest, Turn


class House(Guest):
    def __init__(self) -> None:
        self.script = run_script(self)
        self.step = next(self.script)
        self.solo: SoloStrategy | None = None

    def turn(self, turn: Turn) -> Action:
        if self.solo is None and turn.turn > 0:
            if self.step.matches_report(turn):
                self.step = self.script.send(turn)
            else:
                self.solo = SoloStrategy(self, self.step.action)
        return self.solo.turn(turn) if self.solo else self.step.action
