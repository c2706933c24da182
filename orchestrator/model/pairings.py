"""Draw each deal's pairing of two roles, for a configuration with `paired_positions`."""

from itertools import count

from engines.api import Deal
from orchestrator.model.schedule import Configuration

_Lineup = tuple[str, ...]


class PairingSampler:
    """Pairs the groups so that each plays each of its roles once per deal, where possible.

    If both roles have the same groups, a deal is one cyclic shift of a random ring of the groups.
    A *sweep* plays every shift once, and so every pair once. Otherwise each deal is an independent
    draw, in which some groups of the smaller role play more than once.
    """

    def __init__(self, configuration: Configuration) -> None:
        self._fixed_lineup = configuration.lineups[0]
        groups_by_position = {
            position: sorted({lineup[position] for lineup in configuration.lineups})
            for position in configuration.paired_positions
        }
        self._positions = sorted(groups_by_position, key=lambda p: len(groups_by_position[p]))
        self._smaller, self._larger = (groups_by_position[p] for p in self._positions)
        self.deals_per_sweep = len(self._larger) - 1 if self._smaller == self._larger else 1
        self._sweep_key = b""
        self._ring: list[str] = []
        self._shifts: list[int] = []

    def draw_lineups(self, sweep_key: bytes, index_in_sweep: int) -> list[_Lineup]:
        """Return one deal's line-ups. `sweep_key` is the key of the sweep's first deal."""
        deal = Deal(sweep_key)
        if self._smaller != self._larger:
            return self._draw_independent_lineups(deal)
        if sweep_key != self._sweep_key:
            self._sweep_key, self._ring = sweep_key, _shuffle_groups(deal, "ring", self._larger)
            self._shifts = sorted(
                range(1, len(self._ring)), key=lambda shift: deal.secret(f"shift {shift}")
            )
        ring, shift = self._ring, self._shifts[index_in_sweep]
        return sorted(map(self._build_lineup, ring, ring[shift:] + ring[:shift]))

    def _draw_independent_lineups(self, deal: Deal) -> list[_Lineup]:
        """Use rejection sampling, so that no group meets itself."""
        attempts = count()
        while True:
            attempt = next(attempts)
            smaller = _shuffle_groups(deal, f"smaller role {attempt}", self._smaller)
            larger = _shuffle_groups(deal, f"larger role {attempt}", self._larger)
            pairs = [(smaller[i % len(smaller)], group) for i, group in enumerate(larger)]
            if all(first != second for first, second in pairs):
                return sorted(self._build_lineup(*pair) for pair in pairs)

    def list_expected_lineups(self) -> list[tuple[_Lineup, float]]:
        """List every possible line-up with its expected count per deal.

        The counts are approximate if each role has a group that the other lacks.
        """
        expected_lineups = []
        for group in self._larger:
            opponents = [opponent for opponent in self._smaller if opponent != group]
            expected_lineups += [
                (self._build_lineup(opponent, group), 1 / len(opponents)) for opponent in opponents
            ]
        return expected_lineups

    def _build_lineup(self, *groups: str) -> _Lineup:
        lineup = list(self._fixed_lineup)
        for position, group in zip(self._positions, groups, strict=True):
            lineup[position] = group
        return tuple(lineup)


def _shuffle_groups(deal: Deal, label: str, groups: list[str]) -> list[str]:
    return sorted(groups, key=lambda group: deal.secret(f"{label} {group}"))
