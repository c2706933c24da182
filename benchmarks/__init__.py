"""Performance benchmarks, each measured against a baseline. Run `python -m benchmarks`."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `tourney` does
