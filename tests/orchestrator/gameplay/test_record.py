import msgspec
import pytest

from engines import catalog
from engines.api import Deal
from orchestrator.gameplay import record
from orchestrator.gameplay.driver import GameDriver
from orchestrator.gameplay.record import GameRecorder, InvalidRecordError, Playback, Record

GAME, DEAL = catalog.load("mapset"), Deal(b"key")
PARAMS = GAME.params(n=3, rounds=40)
LINES = [b'{"query":[3,1,1]}', b'{"guess":[1,2,3]}', b'{"mapping":[1,2,3]}', b'{"guess":7}', b"{"]


def record_game():
    """Play repeated, normalized, illegal and missing replies. Return record, moves and outcome."""
    recorder, all_moves = GameRecorder(DEAL, lambda *_: None), []

    def get_moves(step):
        line = LINES[len(all_moves) % len(LINES)] if len(all_moves) < 80 else None
        all_moves.append(recorder.record_step(step, [line] * len(step.requests)))
        return all_moves[-1]

    outcome = GameDriver(GAME.play(PARAMS, DEAL)).play_to_end(get_moves)
    return recorder.encode_record(), all_moves, outcome


@pytest.mark.parametrize("code_count", [1 << 16, 4])
def test_playback_reproduces_moves_and_outcome(monkeypatch, code_count):
    monkeypatch.setattr(record, "_CODE_COUNT", code_count)
    monkeypatch.setattr(record, "_FRAME_BYTES", 50)
    encoded, expected_moves, outcome = record_game()
    playback = Playback(GAME, PARAMS, encoded)
    assert [moves for _, moves in playback] == expected_moves
    assert playback.outcome == outcome


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "upgrade"), ({"order": b"junk"}, "damaged"), ({"moves": []}, "ends before")],
)
def test_playback_rejects_unreadable_record(change, message):
    valid_record = msgspec.msgpack.decode(record_game()[0], type=Record)
    changed = msgspec.msgpack.encode(msgspec.structs.replace(valid_record, **change))
    with pytest.raises(InvalidRecordError, match=message):
        Playback(GAME, PARAMS, changed).compute_outcome()
