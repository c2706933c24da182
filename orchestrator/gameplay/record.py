"""A game's record: its deal's key and every move that the rules received.

`moves` holds replies as lines of JSON, where a leading `!` marks a `NoMove`. `order` has a 16-bit
code for each reply of the game: `ONCE` and `REMEMBER` both stand for the next line of `moves`, and
each `REMEMBER` gives its line the next free code, by which later replies refer to it.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec
import zstandard
from msgspec import Struct

from engines.api import OUT, Deal, Game, Illegal, NoMove, Outcome, Reply, Step
from engines.judge import create_no_move, parse_reply
from orchestrator.errors import RunError
from orchestrator.gameplay.driver import GameDriver, Moves

RECORD_FORMAT = 1
ONCE, REMEMBER, _CODE_COUNT = 0, 1, 1 << 16
_MAX_CACHED_LINE_BYTES = 48  # longer replies rarely repeat
_FRAME_BYTES = 1 << 20
_encode = msgspec.json.Encoder().encode


class Record(Struct, frozen=True):
    format: int
    key: bytes
    moves: list[bytes]  # zstd frames of whole lines
    order: bytes  # one zstd frame


class InvalidRecordError(RunError):
    """A record is damaged, or does not match the rules that it is played back with."""


class GameRecorder:
    """Validates the reply lines of one game, and records the resulting moves."""

    def __init__(self, deal: Deal, on_illegal: Callable[[Step, int, bytes, str], None]) -> None:
        self._key = deal.key
        self._on_illegal = on_illegal
        self._compress = zstandard.ZstdCompressor(level=3).compress
        self._order = array("H")
        self._frames: list[bytes] = []
        self._lines = bytearray()
        self._next_code = REMEMBER + 1
        self._reply_cache: dict[type[Reply], dict[bytes | None, tuple[Reply, int]]] = defaultdict(
            dict
        )
        self._no_move_codes: dict[NoMove, int] = {}

    def record_step(self, step: Step, lines: Sequence[bytes | None]) -> Moves:
        """Return the moves for `lines`: the reply to each request, or None for a faulted seat."""
        cache, check, append_code = self._reply_cache[step.reply], step.check, self._order.append
        moves: Moves = {}
        for seat, line in zip(step.requests, lines, strict=True):
            if cached := cache.get(line):
                try:
                    if check is None or check(seat, cached[0]) is None:
                        moves[seat] = cached[0]
                        append_code(cached[1])
                        continue
                except Illegal:
                    pass
            moves[seat] = (
                self._record_no_move(OUT) if line is None else self._record_reply(step, seat, line)
            )
        return moves

    def encode_record(self) -> bytes:
        self._flush_frame()
        order = self._compress(self._order.tobytes())
        return msgspec.msgpack.encode(Record(RECORD_FORMAT, self._key, self._frames, order))

    def _record_reply(self, step: Step, seat: int, line: bytes) -> Reply | NoMove:
        try:
            reply = parse_reply(step.reply, line)
            normalized: Reply | None = step.check(seat, reply) if step.check else None
        except Illegal as error:
            self._on_illegal(step, seat, line, str(error))
            return self._record_no_move(create_no_move(step.reply, line))
        move = reply if normalized is None else normalized
        if code := self._append_line(
            _encode(move), remember=normalized is None and len(line) <= _MAX_CACHED_LINE_BYTES
        ):
            self._reply_cache[step.reply][line] = reply, code
        return move

    def _record_no_move(self, no_move: NoMove) -> NoMove:
        if code := self._no_move_codes.get(no_move):
            self._order.append(code)
        else:
            self._no_move_codes[no_move] = self._append_line(b"!" + _encode(no_move), remember=True)
        return no_move

    def _append_line(self, line: bytes, remember: bool) -> int:
        """Append `line`, and return the code assigned to it, or 0 if it has none."""
        self._lines += line + b"\n"
        if len(self._lines) > _FRAME_BYTES:
            self._flush_frame()
        if not remember or self._next_code == _CODE_COUNT:
            self._order.append(ONCE)
            return 0
        self._order.append(REMEMBER)
        self._next_code += 1
        return self._next_code - 1

    def _flush_frame(self) -> None:
        self._frames.append(self._compress(self._lines))
        self._lines.clear()


class Playback:
    """Replays a record through the rules. Iteration yields each step with its moves.

    Afterwards `outcome` is set. The rules may mutate a request's lists later, so copy them.
    """

    outcome: Outcome

    def __init__(self, game: Game[Any], params: Any, record: bytes) -> None:
        try:
            version = msgspec.msgpack.decode(record, type=_RecordHeader).format
            if version > RECORD_FORMAT:
                raise InvalidRecordError(
                    f"the record has format {version}: upgrade tourney to read it"
                )
            self._record = msgspec.msgpack.decode(record, type=Record)
        except msgspec.DecodeError as error:
            raise InvalidRecordError(f"the record is damaged: {error}") from None
        self.game, self.params, self.deal = game, params, Deal(self._record.key)

    def __iter__(self) -> Iterator[tuple[Step, Moves]]:
        try:
            yield from self._replay_steps()
        except Illegal as error:
            raise InvalidRecordError(f"a recorded move is illegal: expected {error}") from None
        except (zstandard.ZstdError, msgspec.DecodeError) as error:
            raise InvalidRecordError(f"the record is damaged: {error}") from None

    def compute_outcome(self) -> Outcome:
        for _ in self:
            pass
        return self.outcome

    def _replay_steps(self) -> Iterator[tuple[Step, Moves]]:
        codes = iter(array("H", zstandard.decompress(self._record.order)))
        lines = chain.from_iterable(
            zstandard.decompress(f).splitlines() for f in self._record.moves
        )
        moves_by_code: dict[int, Reply | NoMove] = {}
        driver = GameDriver(self.game.play(self.params, self.deal))
        while not driver.is_finished:
            step = driver.step
            moves: Moves = {}
            for seat in step.requests:
                code = next(codes, -1)
                if (move := moves_by_code.get(code)) is None:
                    if code not in (ONCE, REMEMBER) or (line := next(lines, None)) is None:
                        raise InvalidRecordError("the record ends before the game does")
                    if line.startswith(b"!"):
                        move = msgspec.json.decode(line[1:], type=NoMove)
                    else:
                        move = parse_reply(step.reply, line)
                    if code == REMEMBER:
                        moves_by_code[REMEMBER + 1 + len(moves_by_code)] = move
                if step.check and not isinstance(move, NoMove):
                    step.check(seat, move)
                moves[seat] = move
            yield step, moves
            driver.submit_moves(moves)
        self.outcome = driver.outcome
        if next(codes, None) is not None:
            raise InvalidRecordError("the game ends before the record does")


class _RecordHeader(Struct):
    format: int
