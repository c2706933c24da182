def count_catches(lake, boat_id):
    return sum(catch.boat_id == boat_id for catch in lake.history)


def get_last_rival_tons(lake, boat_id):
    return next((catch.tons for catch in reversed(lake.history) if catch.boat_id != boat_id), 1)
