"""The Python SDK for Map that Set, driven line by line."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from engines.mapset.player import Adversary, Guesser
from engines.sdk import open_seat

PREVIOUS = {"mapping": [2, 1, 2], "guess": None, "cost": 30}


@pytest.fixture
def start_seat(monkeypatch):
    """Return a function that starts a class at n=3 and returns its `send_request` function."""

    def start_class(cls):
        monkeypatch.setitem(sys.modules, "entry", SimpleNamespace(Entry=cls))
        role = "guesser" if issubclass(cls, Guesser) else "adversary"
        line = {"type": "start", "game": "mapset", "role": role, "params": {"n": 3, "rounds": 2}}
        reply, handle_request = open_seat(json.dumps(line).encode(), "mapset", role, "entry:Entry")
        assert reply == b"{}\n"

        def send_request(request_type, **fields):
            request = {"type": request_type, "round": 0, "answer": None, "previous": None} | fields
            return json.loads(handle_request(json.dumps(request).encode()) or "null")

        return send_request

    return start_class


class TwoQueries(Guesser):
    def solve(self, previous):
        first = yield [1]
        rest = yield [2, 3]
        return first + rest


def test_solve_yields_queries_and_returns_guess(start_seat):
    send_request = start_seat(TwoQueries)
    assert send_request("ask") == {"query": [1]}
    assert send_request("ask", answer=[3]) == {"query": [2, 3]}
    assert send_request("ask", answer=[1, 2]) == {"guess": [3, 1, 2]}


def test_solve_restarts_after_interrupted_round(start_seat):
    send_request = start_seat(TwoQueries)
    send_request("ask")
    assert send_request("ask", round=1, previous=PREVIOUS) == {"query": [1]}


def test_solve_continues_after_empty_query(start_seat):
    class Empty(Guesser):
        def solve(self, previous):
            return [1 + len((yield []))] * 3

    send_request = start_seat(Empty)
    assert send_request("ask") == {"query": []}
    assert send_request("ask", answer=[]) == {"guess": [1, 1, 1]}


@pytest.mark.parametrize(
    "convert",
    [list, tuple, set, iter, np.array, dict.fromkeys, lambda numbers: list(np.array(numbers))],
)
def test_sdk_accepts_any_iterable_as_query_or_mapping(start_seat, convert):
    class IterableGuesser(Guesser):
        def solve(self, previous):
            yield convert(range(1, 4))

    class IterableAdversary(Adversary):
        def mapping(self, previous):
            return convert(range(1, 4))

    assert start_seat(IterableGuesser)("ask") == {"query": [1, 2, 3]}
    assert start_seat(IterableAdversary)("choose") == {"mapping": [1, 2, 3]}


@pytest.mark.parametrize("guess", [range(1, 4), np.arange(1, 4), (1, 2, 3)])
def test_solve_may_guess_without_query(start_seat, guess):
    class FunctionGuesser(Guesser):
        def solve(self, previous):
            return guess

    class GeneratorGuesser(Guesser):
        def solve(self, previous):
            yield from []
            return guess

    assert (
        start_seat(FunctionGuesser)("ask")
        == start_seat(GeneratorGuesser)("ask")
        == {"guess": [1, 2, 3]}
    )


def test_guesser_receives_params_and_previous_round(start_seat):
    observations = []

    class RecordingGuesser(Guesser):
        def __init__(self):
            observations.append((self.params.n, self.params.rounds))

        def solve(self, previous):
            observations.append(previous and (previous.mapping, previous.guess, previous.cost))
            return [1, 1, 1]

        def end(self, end):
            observations.append(end.previous.cost)

    send_request = start_seat(RecordingGuesser)
    send_request("ask")
    send_request("ask", round=1, previous=PREVIOUS)
    assert send_request("end", previous=PREVIOUS | {"cost": 0}) is None
    assert observations == [(3, 2), None, ((2, 1, 2), None, 30), 0]


def test_adversary_receives_previous_queries(start_seat):
    class Echo(Adversary):
        def mapping(self, previous):
            return previous.queries[1] if previous else [1, 1, 1]

    send_request = start_seat(Echo)
    assert send_request("choose") == {"mapping": [1, 1, 1]}
    previous = PREVIOUS | {"queries": [[], [1, 2, 3]]}
    assert send_request("choose", round=1, previous=previous) == {"mapping": [1, 2, 3]}


def test_ask_can_be_overridden(start_seat):
    class CustomAskGuesser(Guesser):
        def ask(self, request):
            return {"guess": request.answer * 3} if request.answer else {"query": [2]}

    send_request = start_seat(CustomAskGuesser)
    assert [send_request("ask"), send_request("ask", answer=[3])] == [
        {"query": [2]},
        {"guess": [3, 3, 3]},
    ]


@pytest.mark.parametrize(
    ("cls", "request_type", "method"), [(Guesser, "ask", "solve"), (Adversary, "choose", "mapping")]
)
def test_sdk_names_missing_method(start_seat, cls, request_type, method):
    with pytest.raises(NotImplementedError, match=f"needs a method {method}"):
        start_seat(cls)(request_type)
