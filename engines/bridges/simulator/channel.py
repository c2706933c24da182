"""Performs the calls to one seat, and decides what the simulator receives from each."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from engines import api
from engines.bridges.simulator.arguments import ArgumentEncoder
from engines.bridges.simulator.declaration import GlueError, Simulator
from engines.bridges.simulator.messages import CONSTRUCTOR, Acknowledge, Call, Reject, Return
from engines.bridges.simulator.names import ReturnType, import_field, import_return_type
from engines.bridges.simulator.replies import ReplyDecoder
from engines.bridges.simulator.session import PlayerError, Session, guard_callback

_MAX_MESSAGE_LENGTH = 500
_NO_VALUE = object()


class _Invocation(NamedTuple):
    method: str
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    instance: int
    attributes: Mapping[str, Any]


class DeclaredTypes(NamedTuple):
    """The classes that a `Simulator` names, as imported for one game."""

    returns: Mapping[str, ReturnType]
    hidden: Sequence[tuple[type, str]]
    write_back: Mapping[str, tuple[type, str]]


def import_declared_types(simulator: Simulator) -> DeclaredTypes:
    return_types = map(import_return_type, simulator.returns)
    return DeclaredTypes(
        {return_type.name: return_type for return_type in return_types},
        [import_field(name) for name in simulator.hidden],
        {name: import_field(name) for name in simulator.write_back},
    )


class Channel:
    def __init__(
        self, seat: int, session: Session, types: DeclaredTypes, last_moves: dict[int, Any]
    ) -> None:
        """`last_moves` is shared by all channels. It has each seat's last move, oldest first."""
        self.seat, self.session, self.types = seat, session, types
        self.has_failed = False  # whether any call got no legal reply
        self.is_last_move_default = False
        self._simulator = session.environment.tree.simulator
        self._last_moves = last_moves
        self._encoder = ArgumentEncoder(
            types.hidden,
            session.environment.check_public_module,
            [cls for cls, _ in types.write_back.values()],
        )
        self._decoder = ReplyDecoder(types.returns, self._encoder)
        self._is_out = False
        self._request_value = guard_callback(self._exchange_call)

    @property
    def has_returned_non_finite(self) -> bool:
        return self._decoder.has_decoded_non_finite

    def call_method(
        self,
        method: str,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        instance: int = 0,
        attributes: Mapping[str, Any] = {},
    ) -> Any:
        """Return the seat's value or the default move, or raise `PlayerError`."""
        value = _NO_VALUE
        if not self._is_out:
            value = self._request_value(_Invocation(method, args, kwargs, instance, attributes))
        if value is not _NO_VALUE:
            if method != CONSTRUCTOR:
                self._record_move(value)
            return value
        self.has_failed = True
        if method == CONSTRUCTOR:
            return None
        if create_default := self._simulator.default_moves.get(method):
            value = guard_callback(create_default)(*args, **kwargs)
            self._record_move(value, is_default=True)
            return value
        raise PlayerError(f"seat {self.seat} gave no legal reply to {method}()")

    def reject_value(self, expected: str) -> None:
        """Count the seat's last reply as illegal, and put `expected` in its log."""
        self.has_failed = True
        expected = expected[:_MAX_MESSAGE_LENGTH].encode(errors="replace").decode()

        def reject_reply(seat: int, reply: Acknowledge) -> None:
            raise api.Illegal(expected)

        step = api.Step({self.seat: Reject(expected)}, Acknowledge, reject_reply)
        self.session.exchange_step(step)

    def _record_move(self, value: Any, is_default: bool = False) -> None:
        self.is_last_move_default = is_default
        self._last_moves.pop(self.seat, None)
        self._last_moves[self.seat] = value

    def _exchange_call(self, invocation: _Invocation) -> Any:
        method, args, kwargs, _, _ = invocation
        call = self._encode_call(invocation)
        reply = self.session.exchange_step(api.Step({self.seat: call}, Return, self._check_reply))
        if isinstance(reply, api.NoMove):
            self._is_out = reply.out
            return _NO_VALUE
        try:
            value = self._decoder.decode(reply.value)
            check = self._simulator.checks.get(method)
            if check and not check(value, *args, **kwargs):
                raise api.Illegal(f"a legal move from {method}(), but got {reply.value!r:.200}")
            for change in [self._decode_change(*change) for change in reply.changes]:
                _set_field(*change)
        except api.Illegal as error:
            self.reject_value(str(error))
            return _NO_VALUE
        return value

    def _encode_call(self, invocation: _Invocation) -> Call:
        method, args, kwargs, instance, attributes = invocation
        if rewrite_arguments := self._simulator.rewrite_arguments.get(method):
            args, kwargs = rewrite_arguments(*args, **kwargs), {}
        encoder = self._encoder
        released_ids = encoder.begin_call()
        try:
            return Call(
                method,
                encoder.encode_items(args),
                {name: encoder.encode(value) for name, value in kwargs.items()},
                instance,
                {name: encoder.encode(value) for name, value in attributes.items()},
                released_ids,
            )
        except GlueError as error:
            self.session.fail_game(f"the arguments of {method}(): {error}")

    def _check_reply(self, seat: int, reply: Return) -> None:
        if reply.error:
            raise api.Illegal("a return value, but the player raised an exception")
        try:
            byte_count = len(msgspec.json.encode(reply))
        except RecursionError:
            raise api.Illegal("a less deeply nested value") from None
        if byte_count > (limit := self._simulator.max_reply_bytes):
            raise api.Illegal(f"at most max_reply_bytes={limit} bytes, but got {byte_count}")

    def _decode_change(self, value_id: int, field: str, encoded: Any) -> tuple[Any, str, Any]:
        target = self._encoder.get_sent_value(value_id, in_current_call=True)
        for name, (cls, declared_field) in self.types.write_back.items():
            if field == declared_field and isinstance(target, cls):
                value = self._decoder.decode(encoded)
                if not self._simulator.write_back[name](getattr(target, field), value):
                    raise api.Illegal(f"an allowed change to {name}")
                return target, field, value
        raise api.Illegal(f"changes only to {list(self.types.write_back)}")


def _set_field(target: Any, field: str, value: Any) -> None:
    """Update a list in place: the simulator may hold another reference to it."""
    old_value = getattr(target, field)
    if type(old_value) is list and type(value) is list:
        old_value[:] = value
    else:
        object.__setattr__(target, field, value)
