"""A Gossip player for the classroom API, which prints each call."""

import random


class Player:
    def __init__(self, id, team_num, table_num, seat_num, unique_gossip, color, turns):
        self.id, self.table_num, self.seat_num, self.item = id, table_num, seat_num, unique_gossip
        print("init")

    def observe_before_turn(self, positions):
        assert positions[self.id] == [self.id, self.table_num, self.seat_num]
        print("before")

    def get_action(self):
        side = random.choice(["left", "right"])
        chairs = [[table, seat] for table in range(10) for seat in range(10)]
        action = random.choice([("talk", side, self.item), ("listen", side), ("move", chairs)])
        print(action[0])
        return action

    def get_gossip(self, value, talker):
        print("gossip")

    def feedback(self, strings):
        assert all(text.startswith(("Nod Head ", "Shake Head ")) for text in strings)
        print("feedback")

    def observe_after_turn(self, actions):
        assert self.id in [guest for guest, _ in actions]
        print("after")
