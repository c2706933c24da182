import sys
from importlib import metadata

import pytest

from engines import catalog
from orchestrator.authoring.conformance import Effort, run_conformance_checks
from orchestrator.authoring.protocol_reference import render_protocol_reference
from orchestrator.config.param_parser import parse_param_pairs
from orchestrator.errors import UserError

SAMPLE_GAMES = {
    "turn-based": ("openspiel:connect_four", ["rows=5"]),
    "simultaneous": ("openspiel:goofspiel", ["players=3", "num_cards=4"]),
    "imperfect information": ("openspiel:leduc_poker", []),
    "sampled chance": ("openspiel:negotiation", []),
    "solo, with a numeric name": ("openspiel:2048", ["max_tile=16"]),
    "turn-based environment": ("pettingzoo:tictactoe_v3", []),
    "simultaneous environment": ("pettingzoo:rps", ["max_cycles=3"]),
    "card environment": ("pettingzoo:texas_holdem_v4", ["num_players=3"]),
}


@pytest.mark.parametrize(("reference", "pairs"), SAMPLE_GAMES.values(), ids=SAMPLE_GAMES)
def test_load_gives_conforming_game(reference, pairs):
    effort = Effort(max_deals=2, hash_seeds=(1,))
    report = list(run_conformance_checks(reference, param_pairs=pairs, effort=effort))
    assert [line for line in report if not line.startswith("ok")] == []
    assert "ok: a seat that forfeits gets the worst score" in report
    assert "`legal_actions`" in render_protocol_reference(catalog.load(reference))


@pytest.mark.parametrize(
    ("reference", "expected_message"),
    [
        ("openspiel:conect_four", r"did you mean connect_four\?"),
        ("openspiel:../x", "has no game"),
        ("openspiel:mfg_garnet", "not supported: it is a mean-field game"),
        ("openspiel:misere", "not supported: it needs another game"),
        ("pettingzoo:pong_v3", "not supported: a forfeit needs"),
    ],
)
def test_load_explains_unavailable_game(reference, expected_message):
    with pytest.raises(catalog.GameLoadError, match=expected_message):
        catalog.load(reference)


def test_load_names_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    monkeypatch.delitem(sys.modules, "engines.bridges.libraries.openspiel_bridge", raising=False)
    with pytest.raises(catalog.GameLoadError, match=r"pip install '\.\[openspiel\]'"):
        catalog.load("openspiel:nim")


def test_load_identifies_game_by_library_version(monkeypatch):
    game = catalog.load("openspiel:nim")
    monkeypatch.setattr(metadata, "version", lambda name: "99.0")
    upgraded_game = catalog.load("openspiel:nim")
    assert catalog.compute_rules_hash(upgraded_game) != catalog.compute_rules_hash(game)
    with pytest.raises(catalog.GameLoadError, match=r"mismatch.*got open_spiel 99\.0"):
        catalog.load(str(game.directory))  # as a worker loads it


@pytest.mark.parametrize(
    ("reference", "pair", "expected_message"),
    [
        ("openspiel:kuhn_poker", "players=50", "openspiel rejects"),
        ("openspiel:negotiation", "rng_seed=1", "unknown key"),
        ("pettingzoo:rps_v2", "num_actions=4", "pettingzoo rejects.*odd"),
    ],
)
def test_parse_param_pairs_rejects_invalid_library_params(reference, pair, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_param_pairs(catalog.load(reference), [pair])
