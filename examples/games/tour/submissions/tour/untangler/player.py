"""2-opt: reverses segments of the route until no reversal shortens it."""

from itertools import combinations
from math import dist

from engines.tour import Route

from engines.sdk import Player


class Untangler(Player):
    def plan(self, request):
        order = list(range(len(request.towns)))
        improved = True
        while improved:
            improved = False
            for i, j in combinations(range(len(order)), 2):
                a, b, c, d = (request.towns[order[k]] for k in (i - 1, i, j - 1, j))
                if dist(a, c) + dist(b, d) < dist(a, b) + dist(c, d) - 1e-9:
                    order[i:j] = reversed(order[i:j])
                    improved = True
        return Route(order)
