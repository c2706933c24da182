"""A Gossip guest that uses the classroom API and only listens."""


class Player:
    def __init__(self, id, team_num, table_num, seat_num, unique_gossip, color, turns):
        self.positions = self.actions = None

    def observe_before_turn(self, positions):
        self.positions = positions

    def get_action(self):
        return "listen", "left"

    def observe_after_turn(self, actions):
        self.actions = actions

    def get_gossip(self, item, talker):
        pass

    def feedback(self, feedback):
        pass
