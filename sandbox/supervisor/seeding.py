"""Seed `random` for a Python player, and numpy when the player imports it."""

import itertools
import random
from functools import partial
from typing import Any

from sandbox.supervisor.import_hooks import call_after_import

# The generators that packages created without a seed while the supervisor imported them.
python_generators: list[random.Random] = []
numpy_generators: list[Any] = []
_seat_seeds: list[int] = []  # empty in the supervisor
_generator_indexes = itertools.count()
_seed_method = random.Random.seed


def _seed_reproducibly(generator: random.Random, a: Any = None, version: int = 2) -> None:
    if a is None and _seat_seeds:
        a = f"unseeded {next(_generator_indexes)} {_seat_seeds[0]}"
    _seed_method(generator, a, version)


def patch_default_seed() -> None:
    """Make `random.Random()` and `random.seed()` depend only on the seat's seed."""
    random.Random.seed = _seed_reproducibly  # type: ignore[method-assign,assignment]
    random.seed = random._inst.seed


def seed_generators(seed: int) -> None:
    _seat_seeds.append(seed)
    seed_global_generators(seed)
    for index, generator in enumerate(python_generators):
        generator.seed(f"generator {index} {seed}")
    for index, bit_generator in enumerate(numpy_generators):
        bit_generator.state = type(bit_generator)([seed, index + 1]).state


def create_numpy_entropy_source(seed: int) -> random.Random:
    return random.Random(f"numpy {seed}")


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    call_after_import("numpy.random", partial(_seed_numpy, seed=seed))


def _seed_numpy(module: Any, seed: int) -> None:
    module.seed(seed)
    # `default_rng()` takes its entropy from this name.
    module.bit_generator.randbits = create_numpy_entropy_source(seed).getrandbits
