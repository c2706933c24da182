"""Derives a simulator's randomness from the deal, and disables its clocks and timers."""

import builtins
import importlib
import random
from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar

from engines.api import Deal

_SEED_BITS = 63
_NANOSECONDS_PER_READING = 1000


def derive_seed(deal: Deal) -> int:
    return deal.secret("simulator") % (1 << _SEED_BITS)


class GlobalGenerators:
    """One game's state of `random` and, if `uses_numpy`, of `numpy.random`."""

    # Exchanging numpy's state is slow and tourney does not use it, so it stays until another game.
    _numpy_owner: ClassVar["GlobalGenerators | None"] = None

    def __init__(self, deal: Deal, uses_numpy: bool) -> None:
        self._python_state = random.Random(derive_seed(deal)).getstate()
        self._numpy: Any = importlib.import_module("numpy.random") if uses_numpy else None
        if self._numpy:
            self._numpy_state = self._numpy.MT19937(deal.secret("numpy")).state
            self._get_entropy = deal.stream("numpy entropy").getrandbits

    def swap_state(self) -> None:
        """Exchange this state with the process's. A second call restores both."""
        state, self._python_state = self._python_state, random.getstate()
        random.setstate(state)
        if numpy := self._numpy:
            if (owner := GlobalGenerators._numpy_owner) is not self:
                if owner:
                    owner._numpy_state = numpy.get_state(legacy=False)
                numpy.set_state(self._numpy_state)
                GlobalGenerators._numpy_owner = self
            # `default_rng()` takes its entropy from this name.
            module = numpy.bit_generator
            module.randbits, self._get_entropy = self._get_entropy, module.randbits


def create_builtins(deal: Deal) -> dict[str, Any]:
    """Return `__builtins__` for a simulator's modules, whose imports yield the replacements."""
    replacements = {
        "random": _replace_random(deal.stream("unseeded generators")),
        "uuid": _replace_uuid(deal.stream("uuid")),
        "time": _replace_time(),
        "signal": _replace_signal(),
    }

    def import_module(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        module = builtins.__import__(name, globals, locals, fromlist, level)
        replacement = replacements.get(name)
        return replacement if replacement and replacement.__spec__ is module.__spec__ else module

    return {**vars(builtins), "__import__": import_module}


def _copy_module(name: str, **overrides: Any) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(vars(importlib.import_module(name)), **overrides)
    return module


def _replace_random(entropy: random.Random) -> ModuleType:
    def select_seed(seed: Any) -> Any:
        return entropy.getrandbits(128) if seed is None else seed

    class SeededRandom(random.Random):
        def seed(self, a: Any = None, version: int = 2) -> None:
            super().seed(select_seed(a), version)

        def __reduce__(self) -> tuple[Any, ...]:
            return random.Random, (), self.getstate()

    def seed_global(a: Any = None, version: int = 2) -> None:
        random.seed(select_seed(a), version)

    return _copy_module("random", Random=SeededRandom, SystemRandom=SeededRandom, seed=seed_global)


def _replace_uuid(entropy: random.Random) -> ModuleType:
    uuid_class = importlib.import_module("uuid").UUID
    return _copy_module("uuid", uuid4=lambda: uuid_class(int=entropy.getrandbits(128), version=4))


def _replace_time() -> ModuleType:
    """Return clocks that advance by a constant per reading, so that no call appears slow."""
    nanoseconds = 0

    def read_nanoseconds() -> int:
        nonlocal nanoseconds
        nanoseconds += _NANOSECONDS_PER_READING
        return nanoseconds

    def sleep(seconds: float) -> None:
        nonlocal nanoseconds
        nanoseconds += int(seconds * 1e9)

    functions: dict[str, Callable[..., Any]] = {"sleep": sleep}
    for clock in ("time", "monotonic", "perf_counter", "process_time", "thread_time"):
        functions |= {clock: lambda: read_nanoseconds() / 1e9, f"{clock}_ns": read_nanoseconds}
    return _copy_module("time", **functions)


def _replace_signal() -> ModuleType:
    return _copy_module(
        "signal",
        signal=lambda *_: 0,  # SIG_DFL
        alarm=lambda *_: 0,
        setitimer=lambda *_: (0.0, 0.0),
    )
