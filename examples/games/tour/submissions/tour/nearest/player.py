"""Always moves to the nearest unvisited town."""

from math import dist

from engines.tour import Route

from engines.sdk import Player


class Nearest(Player):
    def plan(self, request):
        towns = request.towns
        order, unvisited = [0], list(range(1, len(towns)))
        while unvisited:
            order.append(min(unvisited, key=lambda town: dist(towns[order[-1]], towns[town])))
            unvisited.remove(order[-1])
        return Route(order)
