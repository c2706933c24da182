"""The time overhead and the size of game records."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from benchmarks.measurement import BenchmarkContext, Measurement, measure_seconds
from benchmarks.warm_worker import open_warm_worker
from orchestrator.gameplay import record, referee
from orchestrator.gameplay.record import GameRecorder


class _DiscardingRecorder(GameRecorder):
    """The baseline: validates and caches replies as usual, but stores nothing."""

    def __init__(self, *arguments) -> None:
        super().__init__(*arguments)
        self._order = SimpleNamespace(append=id)  # `id` is a cheap no-op

    def _append_line(self, line: bytes, remember: bool) -> int:
        return remember

    def encode_record(self) -> bytes:
        return b""


def measure_recording(context: BenchmarkContext) -> Iterator[Measurement]:
    yield _measure_overhead("gossip", "mingler", 15)
    yield _measure_overhead("skittles", "trader", 300)
    yield _measure_overhead("mapset", "pairs", 40)
    yield _measure_record_size(context.simulator_directory)


def _measure_overhead(game: str, player: str, deal_count: int) -> Measurement:
    ratios = []
    with open_warm_worker(game, player) as worker:
        for repeat in range(deal_count):
            deal = worker.session.create_deal(repeat)
            play_game = partial(worker.referee.play_game, deal, worker.lineup)
            seconds = measure_seconds(play_game)
            with (
                mock.patch.object(referee, "GameRecorder", _DiscardingRecorder),
                mock.patch.object(record, "_encode", id),
            ):
                ratios.append(seconds / measure_seconds(play_game))
    percent = 100 * (statistics.median(ratios) - 1)
    details = f"median of {deal_count} pairs"
    return Measurement(f"Recording {game}", percent, "% slower", details, maximum=5)


def _measure_record_size(simulator_directory: Path | None) -> Measurement:
    players: list[str | Path] = ["chatterbox", "mingler", "house"]
    if simulator_directory:
        players += sorted(simulator_directory.glob("players/team_[1-46].py"))
    kilobytes = {}
    for player in players:
        with open_warm_worker("gossip", player, "turns=360") as worker:
            kilobytes[Path(player).stem] = len(worker.play_next_deal().record) / 1000
    return Measurement(
        "The largest Gossip record of 360 turns",
        max(kilobytes.values()),
        "KB",
        ", ".join(f"{name} {size:.0f}" for name, size in kilobytes.items()),
        maximum=100,
    )
