"""Buffer results that arrive in any order, and return complete deals as arrays."""

import struct
from array import array
from collections import Counter
from collections.abc import Callable
from math import nan

import numpy as np

from orchestrator.model.results import GameResult
from orchestrator.model.schedule import Configuration, ScheduledGame
from orchestrator.ranking.statistics import Floats, Ints
from sandbox.seat_status import SeatStatus

_FLUSH_BYTES = 1 << 16  # complete deals are batched to amortize numpy's call overhead


class DealBuffer:
    """The results of one configuration. A *position* is an index into a line-up before rotation."""

    def __init__(
        self,
        configuration: Configuration,
        extra_metrics: list[str],
        role_positions: dict[str, int],
        get_player_indexes: Callable[[tuple[str, ...]], list[int]],
    ) -> None:
        """Create a buffer. `extra_metrics` omits `score`; one role has no `role_positions`."""
        self._extra_metrics, self._role_positions = extra_metrics, role_positions
        self._get_player_indexes = get_player_indexes
        self._fillers = configuration.fillers  # they have faults, but no position
        self._games_per_deal = configuration.games_per_deal
        self._shape = len(configuration.lineups), len(configuration.lineups[0])
        self.rotation_count = self._games_per_deal // len(configuration.lineups)
        self.complete_repeats: set[int] = set()
        self.faults: Counter[tuple[str, str, str]] = Counter()  # by role, group and fault type
        self._cell = struct.Struct(f"{len(extra_metrics) + 3}d")
        self._incomplete_deals: dict[int, dict[tuple[tuple[str, ...], int], bytearray]] = {}
        self._incomplete_faults: dict[int, list[tuple[str, str, str]]] = {}
        self._repeats, self._players, self._cells = array("q"), array("q"), bytearray()

    def add_result(self, scheduled_game: ScheduledGame, result: GameResult) -> bool:
        """Return whether `result` completes its deal. A duplicate is ignored."""
        repeat, rotation, cell = scheduled_game.repeat, scheduled_game.rotation, self._cell
        if repeat in self.complete_repeats:
            return False
        groups = scheduled_game.groups
        if self._fillers:
            groups = tuple(group for group in groups if group not in self._fillers)
        lineup = groups[-rotation:] + groups[:-rotation]
        deal = self._incomplete_deals.setdefault(repeat, {})
        if (lineup, rotation) in deal:
            return False
        cells = deal[lineup, rotation] = bytearray(len(lineup) * cell.size)
        for group_result in result.group_results:
            if group_result.status != SeatStatus.OK or group_result.illegal:
                fault_type = (
                    "illegal" if group_result.status == SeatStatus.OK else group_result.status
                )
                self._incomplete_faults.setdefault(repeat, []).append(
                    (group_result.role, group_result.group, fault_type)
                )
            if group_result.group in self._fillers:
                continue
            role_positions = self._role_positions
            position = (
                role_positions[group_result.role]
                if role_positions
                else lineup.index(group_result.group)
            )
            values = [group_result.score]
            for name in self._extra_metrics:
                values.append(group_result.metrics.get(name, result.metrics.get(name, nan)))
            cell.pack_into(
                cells, position * cell.size, *values, group_result.seats, group_result.cpu_seconds
            )
        if len(deal) < self._games_per_deal:
            return False
        self._complete_deal(repeat)
        return True

    def _complete_deal(self, repeat: int) -> None:
        for (lineup, rotation), cells in sorted(self._incomplete_deals.pop(repeat).items()):
            self._cells += cells
            if not rotation:
                self._players.extend(self._get_player_indexes(lineup))
        self._repeats.append(repeat)
        self.complete_repeats.add(repeat)
        if repeat in self._incomplete_faults:
            self.faults.update(self._incomplete_faults.pop(repeat))

    @property
    def is_full(self) -> bool:
        return len(self._cells) >= _FLUSH_BYTES

    def pop_complete_deals(self) -> tuple[Ints, Ints, Floats] | None:
        """Return the repeats, player indexes and totals of the deals completed since the last call.

        Player indexes are by deal, line-up and position. Totals are sums over the rotations, with
        a further axis: `score`, the extra metrics, the seat count and the CPU seconds.
        """
        if not self._repeats:
            return None
        repeats, (lineup_count, size) = np.array(self._repeats), self._shape
        players = np.array(self._players).reshape(len(repeats), lineup_count, size)
        shape = len(repeats), lineup_count, self.rotation_count, size, -1
        totals = np.frombuffer(self._cells).reshape(shape).sum(axis=2)
        self._repeats, self._players, self._cells = array("q"), array("q"), bytearray()
        return repeats, players, totals
