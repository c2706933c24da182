"""The protocol between a proxy and its seat. `arguments.py` describes the encoding of values."""

from typing import Any

from msgspec import field

from engines import api

CONSTRUCTOR = "__init__"


class Start(api.Start, kw_only=True, tag="start"):
    """Imports the player."""

    functions: list[str] = field(default_factory=list)
    separate_modules: bool = False
    returns: list[str] = field(default_factory=list)
    write_back: list[str] = field(default_factory=list)


class Call(api.Request, omit_defaults=True):
    """Calls a method or a function of the player."""

    method: str
    args: list[Any] = field(default_factory=list)
    kwargs: dict[str, Any] = field(default_factory=dict)
    instance: int = 0  # the simulator may construct several players for one seat
    attributes: dict[str, Any] = field(default_factory=dict)  # to set on the player before the call
    release: list[int] = field(default_factory=list)  # ids that no later request refers to


class Return(api.Reply, frozen=True):
    """The call's return value, or the exception that it raised."""

    value: Any = None
    changes: tuple[tuple[int, str, Any], ...] = ()  # (id, field, value), for `write_back`
    error: str = ""


class Reject(api.Request):
    """Reports that the last return value was illegal."""

    expected: str


class Acknowledge(api.Reply, frozen=True):
    """Always counts as an illegal reply, which puts the rejection in the group's log."""


CALL = api.Question(Call, Return)
REJECT = api.Question(Reject, Acknowledge)
