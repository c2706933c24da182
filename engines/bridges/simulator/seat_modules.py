"""Imports a simulator's public modules before seats are forked, and installs them in a seat."""

import contextlib
import importlib.util
import sys
from collections.abc import Sequence
from types import ModuleType

PRELOAD_DIRECTORY = "public-modules"  # beside this file: staff's copy, which no build can change
_ROOT = f"{__file__.rpartition('/')[0]}/{PRELOAD_DIRECTORY}"
_modules: dict[str, ModuleType] = {}


def import_public_modules(paths: Sequence[str]) -> None:
    """Import `paths`, and keep the modules out of `sys.modules` until a seat installs them."""
    names = [path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in paths]
    packages = {name.partition(".")[0] for name in names}
    if not packages or any(importlib.util.find_spec(package) for package in packages):
        return  # in a seat, the simulator's package shadows the installed one
    sys.path.insert(0, _ROOT)
    for name in names:
        with contextlib.suppress(Exception):  # reported by the seat that imports it
            importlib.import_module(name)
    sys.path.remove(_ROOT)
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        _modules[name] = sys.modules.pop(name)


def install_public_modules(tree_root: str) -> None:
    """Make the modules appear to have been imported from the seat's `tree_root`."""
    for name, module in _modules.items():
        if module.__file__:
            module.__file__ = tree_root + module.__file__.removeprefix(_ROOT)
        if hasattr(module, "__path__"):
            module.__path__ = [f"{tree_root}/{name.replace('.', '/')}"]
    sys.modules.update(_modules)
