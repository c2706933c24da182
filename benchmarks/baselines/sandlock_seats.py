"""Start and end Gossip seats under sandlock, and print the CPU seconds per seat.

Arguments: `process` or `fork`, a directory with `listener.py`, a `start` request, a seat count.
A seat answers the request through the SDK and exits. sandlock denies the network by default.
"""

import ctypes
import os
import resource
import sys
import time
from pathlib import Path

from sandlock import Sandbox

from engines import sdk

_PR_SET_CHILD_SUBREAPER = 36
_SEAT_SOURCE = """
import os
from engines import sdk
os.write(1, sdk.open_seat({line!r}, "gossip", "guest", "listener:Listener")[0])
"""


def read_cpu_seconds() -> float:
    """Reap all descendants, and return their CPU time plus that of this process."""
    try:
        while True:
            os.wait()
    except ChildProcessError:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + usage.ru_utime + usage.ru_stime


def main(mode: str, player_directory: str, line: str, seat_count: int) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # to count orphaned clones
    source = _SEAT_SOURCE.format(line=line.encode())
    project_directory = str(Path(sdk.__file__).parents[1])
    readable_paths = ["/usr", "/lib", sys.prefix, sys.base_prefix, project_directory]
    policy = {"fs_readable": [*readable_paths, player_directory], "cwd": player_directory}
    sys.path.insert(0, player_directory)
    sdk.preload("gossip")
    start_seconds = read_cpu_seconds()
    if mode == "fork":
        sandbox = Sandbox(**policy, init_fn=lambda: None, work_fn=lambda _: exec(source, {}))
        results = [sandbox.reduce(["cat"], sandbox.fork(seat_count))]
    else:
        results = [Sandbox(**policy).run([sys.executable, "-c", source]) for _ in range(seat_count)]
    assert b"".join(result.stdout for result in results).count(b"{}") == seat_count, results[0]
    print((read_cpu_seconds() - start_seconds) / seat_count)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], int(sys.argv[4]))
