"""Patch a module when it is first imported, so that seats that never import it pay nothing."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

_callbacks: dict[str, Callable[[Any], None]] = {}


def call_after_import(name: str, callback: Callable[[Any], None]) -> None:
    """Pass the module `name` to `callback`, now if it is loaded. Replaces a pending callback."""
    if module := sys.modules.get(name):
        callback(module)
        return
    if not _callbacks:
        sys.meta_path.insert(0, _CallbackFinder())
    _callbacks[name] = callback


class _CallbackFinder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in _callbacks else None
        if spec and spec.loader:
            exec_module = spec.loader.exec_module

            def load_and_patch(module: Any) -> None:
                exec_module(module)
                _callbacks[name](module)

            spec.loader.exec_module = load_and_patch
        typed_spec: ModuleSpec | None = spec
        return typed_spec
