"""Resolves the names of classes and fields. Seats also import this module."""

import importlib
import inspect
from enum import Enum
from functools import reduce
from typing import Any, NamedTuple


class ReturnType(NamedTuple):
    """A class that a player may return, with the attributes that its constructor takes."""

    name: str
    cls: Any
    positional: tuple[str, ...]
    keywords: tuple[str, ...]


def import_object(name: str) -> Any:
    """Return the object that "module:qualified.name" denotes."""
    module, _, qualified_name = name.partition(":")
    return reduce(getattr, qualified_name.split("."), importlib.import_module(module))


def import_field(name: str) -> tuple[type, str]:
    """Return the class and the field of "module:Class.field"."""
    class_name, _, field = name.rpartition(".")
    return import_object(class_name), field


def import_return_type(declaration: str) -> ReturnType:
    """Resolve "module:Class", or "module:Class(x, y)", which lists positional arguments."""
    name, has_arguments, arguments = declaration.partition("(")
    cls = import_object(name)
    if has_arguments or issubclass(cls, Enum):
        return ReturnType(name, cls, tuple(arguments.rstrip(")").replace(",", " ").split()), ())
    parameters = inspect.signature(cls).parameters.values()
    if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in parameters):
        raise TypeError(f'list the attributes that construct {name}, as in "{name}(x, y)"')
    return ReturnType(name, cls, (), tuple(parameter.name for parameter in parameters))
