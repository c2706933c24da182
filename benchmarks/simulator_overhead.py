"""The CPU time of the example simulator in Docker, against one process."""

import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measurement import BenchmarkContext, Measurement, format_durations, run_command
from orchestrator.scaffolding.new_game import write_game
from orchestrator.services.local_session import LocalOptions, open_local_session

SIMULATOR = Path(__file__).parents[1] / "examples/simulators/fishery"
SEASON_COUNT, GAME_COUNT = 50, 10
PLAYER = """
import time
from models.player import Catch, Player

class Thinker(Player):
    def choose_catch(self, lake):
        deadline = time.thread_time() + 0.001
        while time.thread_time() < deadline:
            pass
        return Catch(self.id, 1)
"""
IN_PROCESS_GAMES = f"""
from core.engine import Engine
start = time.process_time()
for _ in range({GAME_COUNT}):
    Engine([Thinker, Thinker], {SEASON_COUNT}).play_seasons()
print(time.process_time() - start)
"""


def measure_sandboxed_seconds(player_source: str, directory: Path) -> float:
    """Return the CPU time of the referee and the seats, after one game that starts the sandbox."""
    game_directory = write_game("fishery", directory, SIMULATOR)
    shutil.copy(SIMULATOR.with_name("fishery_glue.py"), game_directory / "__init__.py")
    (player_path := directory / "thinker.py").write_text(player_source)
    options = LocalOptions([f"seasons={SEASON_COUNT}"], sandbox="docker")
    with open_local_session(str(game_directory), options) as session:
        lineup, referee = session.build_players([str(player_path)]), session.create_referee()
        referee.play_game(session.create_deal(0), lineup)
        start = time.process_time()
        outputs = [referee.play_game(session.create_deal(i), lineup) for i in range(GAME_COUNT)]
        seat_seconds = sum(seat.cpu_seconds for output in outputs for seat in output.seats)
        return time.process_time() - start + seat_seconds


def measure_simulator_overhead(context: BenchmarkContext) -> Iterator[Measurement]:
    output = run_command(sys.executable, "-B", "-c", PLAYER + IN_PROCESS_GAMES, cwd=SIMULATOR)
    seconds, in_process_seconds = (
        measure_sandboxed_seconds(PLAYER, context.directory),
        float(output),
    )
    yield Measurement(
        "The example simulator in Docker against one process, at 1 ms per move",
        seconds / in_process_seconds,
        "x the CPU",
        format_durations(seconds, in_process_seconds),
        maximum=2,
    )
