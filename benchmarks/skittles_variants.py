"""Skittles players that differ in one respect, by a `level` from 0 to 1."""

import random
from typing import Any

from msgspec.structs import replace

from engines.skittles.player import Choice, Mouthful
from tests.harness.skittles_games import Helper, Trader


class _Variant(Helper):
    level: float
    generator: random.Random  # the seat's, which `play_game` sets


class _HelpfulnessVariant(_Variant):
    """Considers an offer that does not benefit it with probability `level`."""

    def accept(self, request: Any) -> Any:
        choice = Trader.accept(self, request)
        if choice.accept is None and self.generator.random() < self.level:
            return super().accept(request)
        return choice


class _AcceptanceVariant(_Variant):
    """Accepts offers, helpfully, only before round `10 * level`."""

    def eat(self, request: Any) -> Any:
        self.round_index = request.round
        return super().eat(request)

    def accept(self, request: Any) -> Any:
        return super().accept(request) if self.round_index < 10 * self.level else Choice()


class _StrategyVariant(_Variant):
    """Stops trading `20 * level` rounds earlier."""

    def eat(self, request: Any) -> Any:
        return super().eat(replace(request, round=request.round + 20 * self.level))


class _MistakeVariant(_Variant):
    """Eats one skittle of its favorite color with probability `level * max_probability`."""

    max_probability = 1.0

    def eat(self, request: Any) -> Any:
        probability = self.level * self.max_probability
        if (colors := self.rank_colors()) and self.generator.random() < probability:
            return Mouthful(colors[-1], 1)
        return super().eat(request)


class _RareMistakeVariant(_MistakeVariant):
    max_probability = 0.3


_VARIANTS = {
    "helpfulness": _HelpfulnessVariant,
    "acceptance": _AcceptanceVariant,
    "strategy": _StrategyVariant,
    "mistakes": _MistakeVariant,
    "rare mistakes": _RareMistakeVariant,
}


def create_variant(variation: str, level: float) -> type:
    """Return the player class of `variation` at `level`."""
    return type("Variant", (_VARIANTS[variation],), {"level": level})
