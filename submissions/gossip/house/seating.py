"""Compute who moves where. Every guest sees the same chairs, so all get the same result."""

from collections.abc import Sequence

Chairs = Sequence[int | None]
MoveTargets = dict[int, list[int]]  # for each guest that moves, the tables to try, best first
TABLES = range(10)


def list_guests(chairs: Chairs, table: int) -> list[int]:
    """Return the guests at `table`, from left to right."""
    return [guest for guest in chairs[10 * table : 10 * table + 10] if guest is not None]


def balance_tables(chairs: Chairs, size: int) -> MoveTargets:
    """Make ten tables of nine, or nine of ten. Each mover has a free chair waiting for it."""
    tables = [list_guests(chairs, table) for table in TABLES]
    quotas = [size] * len(tables)
    if size == 10:
        quotas[tables.index(min(tables, key=len))] = 0
    movers = [guest for table in TABLES for guest in tables[table][quotas[table] :]]
    gaps = [[table] for table in TABLES for _ in range(quotas[table] - len(tables[table]))]
    return dict(zip(movers, gaps, strict=True))


def scatter_clans(chairs: Chairs, clan_of: Sequence[int], anywhere: bool) -> MoveTargets:
    """Send each guest who sits with one of its clan to a table that has none.

    About half of them find their table full when their move resolves. With `anywhere` they take any
    other chair, which is as good while whole clans still sit together.
    """
    clans_at: list[set[int]] = [set() for _ in TABLES]
    movers = []
    for table, clans in enumerate(clans_at):
        for guest in list_guests(chairs, table):
            if clan_of[guest] in clans or len(clans) == 9:
                movers.append(guest)
            else:
                clans.add(clan_of[guest])
    targets = {}
    for guest in movers:
        clan = clan_of[guest]
        lacking = [table for table in TABLES if clan not in clans_at[table]]
        lacking.sort(key=lambda table: len(clans_at[table]))
        clans_at[lacking[0]].add(clan)
        targets[guest] = lacking if anywhere else lacking[:1]
    return targets
