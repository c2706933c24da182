"""The parameter type of `run --budget`."""

import re
from typing import Any

import click

_NUMBER = r"(\d{1,9}(?:\.\d{1,9})?)"
_PATTERN = re.compile(rf"(?:{_NUMBER}h)?(?:{_NUMBER}m)?(?:{_NUMBER}s)?")
_UNIT_SECONDS = 3600, 60, 1


class DurationType(click.ParamType[float]):
    """Converts `90s`, `45m`, `8h` or `1h30m` to seconds."""

    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        match = _PATTERN.fullmatch("".join(str(value).lower().split()))
        amounts = match.groups("0") if match else ()
        seconds = sum(float(n) * unit for n, unit in zip(amounts, _UNIT_SECONDS, strict=False))
        if not seconds:
            self.fail(
                f"expected a positive duration like 90s, 45m or 8h, got {value!r}", param, ctx
            )
        return seconds
