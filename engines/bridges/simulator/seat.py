"""Runs a simulator's player inside a seat, and answers the calls of its proxy."""

import importlib
import sys
import traceback
from collections.abc import Callable
from typing import Any

import msgspec

from engines.bridges.simulator.names import import_field, import_object, import_return_type
from engines.bridges.simulator.seat_modules import import_public_modules, install_public_modules
from engines.bridges.simulator.seat_values import SeatValues

_MAX_LOGGED_TRACEBACKS = 3
_MAX_ERROR_LENGTH = 500
_EMPTY_REPLY = b"{}\n"
_decode, _encode = msgspec.json.Decoder().decode, msgspec.json.Encoder().encode


def preload(*public_paths: str) -> None:
    """Import this module and `public_paths` once, before seats are forked."""
    import_public_modules(public_paths)


def open_seat(line: bytes, entry: str) -> tuple[bytes, Callable[[bytes], bytes]]:
    """Import `entry`, which is "module:Class" or "module:", and answer the `start` line."""
    install_public_modules(sys.path[0])
    return _EMPTY_REPLY, _Seat(_decode(line), entry).handle_request


class _Seat:
    def __init__(self, start: dict[str, Any], entry: str) -> None:
        self._values = SeatValues([import_return_type(name) for name in start["returns"]])
        self._write_back = [import_field(name) for name in start["write_back"]]
        self._players: dict[int, Any] = {}
        self._functions: dict[str, Any] = {}
        self._error_count = 0
        module_name = entry.partition(":")[0]
        for name in start["functions"]:
            if start["separate_modules"]:
                sys.modules.pop(module_name, None)
            self._functions[name] = getattr(importlib.import_module(module_name), name)
        if not self._functions:
            self._player_class = import_object(entry)

    def handle_request(self, line: bytes) -> bytes:
        request = _decode(line)
        if request["type"] != "call":
            return b"" if request["type"] == "end" else _EMPTY_REPLY
        values, method, instance = self._values, request["method"], request.get("instance", 0)
        values.release_values(request.get("release", ()))
        values.decoded_objects.clear()
        args = values.decode_items(request.get("args", ()))
        kwargs = {name: values.decode(item) for name, item in request.get("kwargs", {}).items()}
        if method == "__init__":
            self._players[instance] = self._player_class(*args, **kwargs)
            return _EMPTY_REPLY
        for name, item in request.get("attributes", {}).items():
            setattr(self._players[instance], name, values.decode(item))
        old_fields = self._encode_write_back_fields()
        try:
            function = self._functions.get(method) or getattr(self._players[instance], method)
            reply = {"value": values.encode(function(*args, **kwargs))}
            if changes := [f for f in self._encode_write_back_fields() if f not in old_fields]:
                reply["changes"] = changes
        except MemoryError:
            raise
        except Exception as error:
            reply = {"error": self._log_error(error)}
        return _encode(reply) + b"\n"

    def _encode_write_back_fields(self) -> list[tuple[int, str, Any]]:
        return [
            (value_id, field, self._values.encode(getattr(value, field)))
            for cls, field in self._write_back
            for value_id, value in self._values.decoded_objects
            if isinstance(value, cls)
        ]

    def _log_error(self, error: Exception) -> str:
        """Print the traceback, without this module's frame, and return its summary."""
        self._error_count += 1
        if self._error_count <= _MAX_LOGGED_TRACEBACKS and error.__traceback__:
            traceback.print_exception(type(error), error, error.__traceback__.tb_next)
        summary = f"{type(error).__name__}: {error}"[:_MAX_ERROR_LENGTH]
        return summary.encode(errors="replace").decode()
