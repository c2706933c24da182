"""Runs the checks of `test-game` on every library game or on the named ones.

python -m benchmarks.library_games [LIBRARY:NAME ...]
"""

import re
import sys
import time
from collections import Counter

from engines.bridges.libraries.rules import import_bridge
from engines.catalog import GameLoadError
from orchestrator.authoring.conformance import run_conformance_checks
from orchestrator.authoring.errors import ConformanceError


def list_references() -> list[str]:
    environments = import_bridge("pettingzoo").list_game_names()
    return [
        *(f"openspiel:{name}" for name in import_bridge("openspiel").list_game_names()),
        *(f"pettingzoo:{name}" for name in environments if re.search(r"_v\d+$", name)),
    ]


def check_games(references: list[str]) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for reference in references:
        status, reason, start_time = "passed", "", time.monotonic()
        try:
            list(run_conformance_checks(reference))
        except GameLoadError as error:
            status, reason = "unsupported", str(error)
        except (ConformanceError, ValueError) as error:
            status, reason = "failed", str(error)
        counts[reference.partition(":")[0], status] += 1
        print(reference, status, f"{time.monotonic() - start_time:.1f} s", reason, flush=True)
    for (library, status), count in sorted(counts.items()):
        print(f"{library}: {count} {status}")


if __name__ == "__main__":
    check_games(sys.argv[1:] or list_references())
