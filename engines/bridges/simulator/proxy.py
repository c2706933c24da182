"""Creates the objects that stand for players in the simulator."""

import inspect
import itertools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from engines.bridges.simulator.channel import Channel
from engines.bridges.simulator.declaration import GlueError, Simulator
from engines.bridges.simulator.messages import CONSTRUCTOR
from engines.bridges.simulator.names import import_object
from engines.bridges.simulator.session import guard_callback

_INSTANCE_KEY = "_tourney_instance"


def create_proxy(simulator: Simulator, channel: Channel) -> Any:
    """Return a class, or for `Simulator.functions` an object that has those functions."""
    if simulator.functions:
        methods = list(simulator.functions)
        proxy: Any = _FunctionsProxy(**{name: _create_function(channel, name) for name in methods})
        proxy._channel = channel
    else:
        base = import_object(simulator.base_class) if simulator.base_class else object
        methods = [*_list_public_methods(base), *simulator.methods]
        proxy = _create_class(simulator, channel, base, methods)
    for option in ("rewrite_arguments", "checks", "default_moves"):
        if unknown := getattr(simulator, option).keys() - {*methods, CONSTRUCTOR}:
            raise GlueError(f"`{option}` names {sorted(unknown)}, but players have {methods}")
    return proxy


class _FunctionsProxy(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self._channel.session.fail_game(f"a player's {name} was used: add it to `functions`")


def _create_function(channel: Channel, name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: channel.call_method(name, args, kwargs)


def _list_public_methods(base: type) -> list[str]:
    return [name for name, _ in inspect.getmembers(base, inspect.isfunction) if name[0] != "_"]


def _create_class(simulator: Simulator, channel: Channel, base: Any, methods: list[str]) -> type:
    """Subclass `base`, whose constructor sets attributes such as `id` in the trusted process."""
    instance_numbers = itertools.count()
    hidden = {field for cls, field in channel.types.hidden if issubclass(base, cls)}

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        instance = next(instance_numbers)
        channel.call_method(CONSTRUCTOR, args, kwargs, instance)
        if base.__init__ is not object.__init__:
            guard_callback(base.__init__)(self, *args, **kwargs)
        vars(self)[_INSTANCE_KEY] = instance

    def create_method(name: str) -> Callable[..., Any]:
        def call_method(self: Any, *args: Any, **kwargs: Any) -> Any:
            fields = vars(self)
            if _INSTANCE_KEY not in fields:  # called by the constructor of `base`
                return getattr(base, name)(self, *args, **kwargs)
            attributes = {key: fields[key] for key in simulator.attributes if key in fields}
            return channel.call_method(name, args, kwargs, fields[_INSTANCE_KEY], attributes)

        return call_method

    def get_missing_attribute(self: Any, name: str) -> Any:
        if name.startswith("_") or _INSTANCE_KEY not in vars(self):
            raise AttributeError(name)
        channel.session.fail_game(
            f"the simulator read player.{name}, which `base_class` does not define. If it is a "
            "method, add it to `methods`; otherwise set it on each class in `players`"
        )

    def set_attribute(self: Any, name: str, value: Any) -> None:
        if _INSTANCE_KEY in vars(self) and name not in simulator.attributes and name not in hidden:
            channel.session.fail_game(
                f"the simulator set player.{name}. Add it to `attributes` to send it to the seat, "
                "or to `hidden` as a field of `base_class`"
            )
        base.__setattr__(self, name, value)

    namespace = {name: create_method(name) for name in methods}
    namespace |= {
        "__init__": initialize,
        "__getattr__": get_missing_attribute,
        "__setattr__": set_attribute,
    }
    cls: type = type(base)(f"Seat{channel.seat}", (base,), {**namespace, "__module__": __name__})
    if abstract := sorted(getattr(cls, "__abstractmethods__", ())):
        raise GlueError(f"add the abstract methods {abstract} of `base_class` to `methods`")
    return cls
