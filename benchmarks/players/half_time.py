"""A Skittles player that uses half of move_seconds in CPU time on each `eat` request."""

import time

from engines.skittles.player import Friend, Mouthful


class HalfTime(Friend):
    def eat(self, request):
        deadline = time.process_time() + self.limits["move_seconds"] / 2
        while time.process_time() < deadline:
            pass
        return Mouthful(0, self.hand[0])
