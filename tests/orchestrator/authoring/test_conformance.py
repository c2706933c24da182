"""Every game in the repository passes the suite, and each game with one violation fails it."""

import re
from pathlib import Path

import pytest

from engines import catalog
from orchestrator.authoring import conformance, simulation
from orchestrator.authoring.conformance import assert_conforms, run_conformance_checks

ROOT = Path(__file__).parents[3]
GAME_DIRECTORIES = [
    *(catalog.load(name).directory for name in sorted(catalog.list_built_in_games())),
    *sorted(path.parent for path in ROOT.glob("examples/games/*/__init__.py")),
]


@pytest.mark.parametrize("directory", GAME_DIRECTORIES, ids=lambda directory: directory.name)
@pytest.mark.slow
def test_run_conformance_checks_passes_repository_games_with_full_coverage(directory):
    report = list(run_conformance_checks(str(directory)))
    assert report[-1] == "ok: the game matches golden.txt"
    assert all(line.startswith("ok: ") for line in report)
    reply_count, legal_count = map(
        int, re.search(r"with legal .*: (\d+), legal: (\d+)", "\n".join(report)).groups()
    )
    assert legal_count > 0.9 * reply_count
    assert (directory / "golden.txt").stat().st_size < 20_000


def edit_rules(old, new):
    return [("rules.py", old, new)]


def edit_declaration(old, new):
    return [("__init__.py", old, new)]


def edit_messages(old, new):
    return [("messages.py", old, new)]


def insert_in_check(code):
    return edit_rules(
        "        if reply.card not in", f"        {code}\n        if reply.card not in"
    )


def insert_before_round(code):
    return edit_rules("        replies = yield", f"        {code}\n        replies = yield")


def add_declaration_field(code):
    return edit_declaration("play=play,", f"play=play, {code},")


CHART_IMPORTS = edit_declaration("Game, Metric, Role", "Curve, Game, Metric, Role, Scatter")
INVALID_GAMES = {
    "syntax": (edit_rules("def play(", "def play"), "(?s)cannot be imported.*rules.py"),
    "foreign play": (edit_declaration("play=play", "play=print"), "import it relatively"),
    "no generator": (
        edit_declaration("play=play", "play=lambda p, d: None"),
        "must be a generator",
    ),
    "version": (edit_declaration("version=1", "version='1'"), "`version` must be"),
    "metric name": (edit_declaration('Metric("prizes"', 'Metric("score"'), "'score' is duplicated"),
    "seats": (edit_declaration('["bidder"] *', '["bider"] *'), "`seats` must list"),
    "seats raise": (
        edit_declaration("params.players", "params.player"),
        "(?s)it raised.*AttributeError",
    ),
    "teams": (add_declaration_field("teams=lambda p: [[0], [0]]"), "`teams` must list seats"),
    "line-ups": (add_declaration_field("groups_per_game=lambda p, n: [n]"), "sizes from 1 to 2"),
    "brief key": (edit_declaration('{"cards": 5}', '{"card": 5}'), r"`brief` sets \['card'\]"),
    "brief value": (
        edit_declaration('{"cards": 5}', '{"cards": 0}'),
        "`brief` must be valid params",
    ),
    "sdk class": (edit_declaration('sdk="Bidder"', 'sdk="Buyer"'), "must define Buyer"),
    "reply base": (edit_messages("Card(api.Reply)", "Card(Struct)"), "must extend api.Reply"),
    "request tag": (
        edit_messages("Bid(api.Request)", "Bid(api.Request, tag='seed')"),
        "'seed' is duplicated",
    ),
    "referee's field": (
        edit_messages("    hand:", "    seed: int = 0\n    hand:")
        + edit_messages("(api.Start)", "(api.Start, kw_only=True)"),
        "the referee sets",
    ),
    "no begin": (edit_rules("yield from begin", "list"), "start with `yield from begin"),
    "no step": (
        edit_rules("yield from begin", "return\n    yield from begin"),
        "before its first step",
    ),
    "bare yield": (edit_rules("yield from BID", "yield BID"), "`yield from`, not `yield`"),
    "no such seat": (edit_rules("{s: Bid", "{s + 1: Bid"), "request to seat 2"),
    "undeclared question": (edit_declaration("[BID]", "[]"), "not a question of its role"),
    "mistyped request": (edit_rules("Bid(prize,", "Bid(prize / 2,"), r"Expected `int`.*\$.prize"),
    "mistyped end": (edit_rules("End(scores)", "End(None)"), r"End: Expected `array`"),
    "no ends": (edit_rules("ends=[End(scores) for _ in seats], ", ""), "`scores`|End"),
    "no default move": (
        edit_rules("hands[s][0] if isinstance(r, NoMove) else ", ""),
        "(?s)every seat out.*rules.py.*'card'",
    ),
    "permissive check": (
        edit_rules("reply.card not in hands[seat]", "False"),
        "(?s)reject it in the check.*ValueError",
    ),
    "check raises": (
        insert_in_check("hands[seat][reply.card - 1]"),
        "(?s)must raise Illegal.*IndexError",
    ),
    "check overflows": (insert_in_check("float(reply.card)"), "OverflowError"),
    "check returns False": (edit_rules("raise Illegal(", "return not ("), "it returned False"),
    "check changes the game": (insert_in_check("scores[seat] += 1"), "free of side effects"),
    "check rejects its normalized reply": (
        insert_in_check("if reply.card > 50: raise Illegal('less')\n        return Card(99)")
        + edit_rules("else r.card", "else hands[s][0]"),
        "must accept any reply that it has normalized",
    ),
    "changed reply": (
        edit_messages("BID =", "class Card(Card):\n    notes: list[int] = []\nBID =")
        + edit_rules(
            "        for hand, bid",
            "        getattr(replies[0], 'notes', []).append(1)\n        for hand, bid",
        ),
        "mutated a reply",
    ),
    "changed params": (
        edit_messages("= 13", "= 13\n    spare: list[int] = []")
        + insert_before_round("params.spare.append(1)"),
        "mutated `params`",
    ),
    "waits for a legal move": (
        insert_before_round(
            "while type((yield from BID.hear({0: Bid(1, [], [])}))[0]) is NoMove: pass"
        ),
        "every seat out, the game did not end",
    ),
    "infinite loop": (insert_before_round("while True: pass"), "(?s)rules.py.*infinite loop"),
    "no outcome": (edit_rules("return Outcome(", "Outcome("), "must return an Outcome"),
    "nan": (edit_rules("Outcome(scores", "Outcome([float('nan')] * 2"), "invalid Outcome"),
    "short metric": (edit_rules('"prizes": prizes', '"prizes": [0]'), "invalid Outcome.*prizes"),
    "missing metric": (edit_rules('"prizes": prizes', ""), "invalid Outcome.*prizes"),
    "undeclared curve": (
        edit_rules("Outcome(scores", "Outcome(scores, curves={'c': {}}"),
        "`charts`",
    ),
    "nan in a curve": (
        CHART_IMPORTS
        + add_declaration_field("charts=[Curve('c', 'c', 'x', 'y')]")
        + edit_rules("Outcome(scores", "Outcome(scores, curves={'c': {0: [float('nan')]}}"),
        "curve c must hold finite numbers",
    ),
    "global random": (
        edit_rules('deal.stream("prizes")', '__import__("random")'),
        "Take all randomness from",
    ),
    "set order": (
        insert_before_round("prize += ord(list(set('abcdefghijklm'))[0])"),
        "PYTHONHASHSEED",
    ),
    "data file": (
        insert_before_round("open(__file__.replace('rules.py', 'golden.txt')).close()"),
        "(?s)only its .py files.*golden.txt",
    ),
    "chart": (
        CHART_IMPORTS + add_declaration_field("charts=[Scatter('c', 'x', 'y', lambda m: m['x'])]"),
        "(?s)`point`.*KeyError",
    ),
    "changed scoring": (
        edit_rules("+= prize", "+= 2 * prize"),
        "(?s)does not match.*expected:.*--update-golden",
    ),
}


@pytest.fixture
def reduced_limits(monkeypatch):
    monkeypatch.setattr(conformance, "_DEFAULT_EFFORT", conformance.Effort(4, hash_seeds=(1,)))
    monkeypatch.setattr(simulation, "MAX_REQUESTS", 500)
    monkeypatch.setattr(simulation, "STEP_TIMEOUT_SECONDS", 0.5)


@pytest.fixture
def no_subprocess(reduced_limits, monkeypatch):
    monkeypatch.setattr(conformance, "_DEFAULT_EFFORT", conformance.Effort(4, hash_seeds=()))


@pytest.mark.parametrize(("edits", "expected_message"), INVALID_GAMES.values(), ids=INVALID_GAMES)
def test_assert_conforms_describes_violation(create_game, reduced_limits, edits, expected_message):
    with pytest.raises(AssertionError, match=expected_message):
        assert_conforms(create_game(*edits))


def add_relayed_field(annotation, recipient="1 - s"):
    """Return edits that add `Card.note`, and send each seat's last note to `recipient`."""
    return [
        *edit_messages("BID =", f"class Card(Card):\n    note: {annotation}\nBID ="),
        *edit_messages("BID =", "class Bid(Bid):\n    note: object = None\nBID ="),
        *edit_rules("    bids: list[int] = []", "    bids, replies = [], {}"),
        *edit_rules(
            "hands[s], bids)", f"hands[s], bids, getattr(replies.get({recipient}), 'note', 0))"
        ),
    ]


@pytest.mark.parametrize(
    "annotation", ["str", "int", "list[bool]", "dict[str, bool]", "tuple[bool, str]"]
)
def test_assert_conforms_rejects_relayed_unbounded_value(create_game, no_subprocess, annotation):
    with pytest.raises(AssertionError, match="oversized reply of seat 0 is relayed"):
        assert_conforms(create_game(*add_relayed_field(annotation)))


@pytest.mark.parametrize(
    "edits",
    [add_relayed_field("Annotated[str, Meta(max_length=200)]"), add_relayed_field("str", "s")],
    ids=["bounded", "returned to its sender"],
)
def test_run_conformance_checks_accepts_harmless_relaying(create_game, no_subprocess, edits):
    report = list(run_conformance_checks(str(create_game(*edits)), update_golden=True))
    assert "ok: no oversized reply is relayed to another seat" in report


@pytest.mark.parametrize("annotation", ["api.File | None", "tuple[api.File, ...] | None"])
def test_catalog_load_rejects_wrapped_file_param(create_game, annotation):
    with pytest.raises(catalog.GameLoadError, match="as plain `File`"):
        catalog.load(
            str(create_game(*edit_messages("= 13", f"= 13\n    map: {annotation} = None")))
        )


def test_run_conformance_checks_reports_coverage_gap(create_game, no_subprocess):
    directory = create_game(
        *insert_in_check("if reply.card != 7654321: raise Illegal('the password')")
    )
    report = list(run_conformance_checks(str(directory), update_golden=True))
    assert "note: no legal Card was generated: cover it in a separate test" in report


def test_assert_conforms_accepts_game_from_entry_point(
    create_game, reduced_limits, tmp_path, monkeypatch
):
    site = tmp_path / "site"
    (site / "course").mkdir(parents=True)
    (site / "course" / "__init__.py").touch()
    create_game().rename(site / "course" / "auction_rules")
    dist_info = site / "course-1.0.dist-info"
    dist_info.mkdir()
    (dist_info / "METADATA").write_text("Metadata-Version: 2.1\nName: course\nVersion: 1.0\n")
    (dist_info / "entry_points.txt").write_text("[tourney.games]\nauction = course.auction_rules\n")
    monkeypatch.syspath_prepend(site)

    assert "auction" in catalog.list_game_names()
    game = catalog.load("auction")
    assert (game.name, game.directory) == ("auction", site / "course" / "auction_rules")
    assert_conforms("auction")
