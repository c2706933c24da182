"""Make pre-fork imports deterministic, and find the generators to seed in each seat.

A generator that a package creates without a seed would otherwise give all seats one sequence.
"""

import contextlib
import gc
import importlib
import random
import sys
from collections.abc import Iterator
from typing import Any

from sandbox.supervisor import seeding

_IMPORT_SEED = 0
_MAX_NUMPY_GENERATORS = 1000  # per import
_NUMPY_ENTROPY_BITS = 128


@contextlib.contextmanager
def track_unseeded_generators() -> Iterator[None]:
    """Register with `seeding` each generator that the block creates without a seed."""
    seed_method = random.Random.seed

    def record_seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None:
            a = len(seeding.python_generators)
            seeding.python_generators.append(generator)
        seed_method(generator, a, version)

    seeding.seed_global_generators(_IMPORT_SEED)
    random.Random.seed = record_seed  # type: ignore[method-assign,assignment]
    try:
        yield
    finally:
        random.Random.seed = seed_method  # type: ignore[method-assign]
    if "numpy" in sys.modules:
        seeding.numpy_generators += _find_unseeded_numpy_generators()


def _find_unseeded_numpy_generators() -> list[Any]:
    """Identify them by their entropy values, because their types cannot be patched."""
    base_class = importlib.import_module("numpy.random").BitGenerator
    source = seeding.create_numpy_entropy_source(_IMPORT_SEED)
    issued = {source.getrandbits(_NUMPY_ENTROPY_BITS) for _ in range(_MAX_NUMPY_GENERATORS)}
    return [
        candidate
        for candidate in gc.get_objects()  # which omits the frozen objects of earlier imports
        if issubclass(type(candidate), base_class)
        and isinstance(entropy := getattr(candidate.seed_seq, "entropy", None), int)
        and entropy in issued
    ]
