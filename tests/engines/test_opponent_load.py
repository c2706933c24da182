"""No seat can inflate the size or the number of the requests that another seat receives."""

import json
import random
import shutil
from collections import Counter
from functools import partial

import msgspec
import pytest

from engines import catalog
from engines.api import Deal
from engines.skittles.messages import Accept, Eat, Offer
from orchestrator.authoring.declaration_checks import get_brief_params
from orchestrator.authoring.reply_fuzzer import ReplyFuzzer
from orchestrator.authoring.simulation import simulate_game
from orchestrator.scaffolding.new_player import write_starter

FLOODING_GUESSER = """
from engines.mapset.player import Guesser

class Flooder(Guesser):
    def solve(self, previous):
        for _ in range(100):
            yield range(1, self.params.n + 1)
        return [1] * (self.params.n + 1)
"""


def play_game(game, params, create_reply):
    return simulate_game(game, params, Deal(b"key"), create_reply)


@pytest.mark.parametrize(
    "reference", ["gossip", "mapset", "skittles", "examples/games/tricks"], ids=str
)
def test_rules_do_not_relay_whitespace_or_unknown_fields(reference, request):
    game = catalog.load(reference, request.config.rootpath)
    params = get_brief_params(game)
    fuzzer, lines = ReplyFuzzer(params), []

    def record_reply(step, seat):
        lines.append(fuzzer.generate_repeated_reply(step, seat))
        return lines[-1]

    def pad_reply(step, seat):
        return json.dumps(json.loads(lines.pop(0)) | {"padding": "x" * 1000}, indent=9).encode()

    expected = play_game(game, params, record_reply)
    padded = play_game(game, params, pad_reply)
    assert padded.transcript == expected.transcript


def test_gossip_relays_one_chair_per_mover():
    game, request_sizes = catalog.load("gossip"), []
    chairs = [divmod(chair, 10) for chair in range(100)]

    def move_anywhere(step, seat):
        request = step.requests[seat]
        if getattr(request, "turn", 0):
            assert len(request.moved) == 90
            request_sizes.append(len(msgspec.json.encode(request)))
        return msgspec.json.encode({"move": chairs})

    play_game(game, game.params(turns=3), move_anywhere)
    assert max(request_sizes) < 1000


def create_skittles_reply(rng, request_counts, step, seat):
    """Eat one skittle, offer a random part of the hand, and accept any offer that is affordable."""
    request_counts[seat] += 1
    match step.requests[seat]:
        case Eat(hand=hand):
            reply = {"color": hand.index(max(hand)), "count": 1}
        case Offer(hand=hand):
            give = [rng.randint(0, count) for count in hand]
            reply = {"give": give, "want": rng.sample(give, len(give))}
        case Accept(hand=hand, offers=offers):
            affordable = (o.by for o in offers if all(map(int.__le__, o.want, hand)))
            reply = {"accept": next(affordable, None)}
        case _:
            reply = {}
    return msgspec.json.encode(reply)


def test_skittles_trades_do_not_increase_request_count():
    game, request_counts = catalog.load("skittles"), Counter()
    create_reply = partial(create_skittles_reply, random.Random(0), request_counts)
    simulated_game = play_game(game, game.params(players=4, packet=30), create_reply)
    assert sum('"taken_by":0' in line for line in simulated_game.transcript.list_lines()) > 5
    assert request_counts == dict.fromkeys(range(4), 1 + 3 * 29 + 1)


@pytest.mark.skipif(
    not (shutil.which("javac") and shutil.which("g++")), reason="needs javac and g++"
)
@pytest.mark.parametrize(
    ("language", "anchor", "statement"),
    [
        (
            "python",
            "return [random",
            "previous and print(len(previous.queries), previous.query_count); ",
        ),
        (
            "java",
            "for (int i = 0;",
            'if (round > 0) System.out.println(previous.queries.size() + " " '
            "+ previous.queryCount);",
        ),
        (
            "cpp",
            "std::vector<int> values(n);",
            'if (previous) printf("%zu %d\\n", previous->queries.size(), previous->query_count);',
        ),
    ],
    ids=["python", "java", "cpp"],
)
@pytest.mark.slow
def test_mapset_adversary_survives_query_flood(cli, tmp_path, language, anchor, statement):
    source = write_starter(catalog.load("mapset"), tmp_path / language, language)[0]
    source.write_text(source.read_text().replace(anchor, statement + anchor))
    (tmp_path / "flooder.py").write_text(FLOODING_GUESSER)
    players = tmp_path / "flooder.py", tmp_path / language
    result = cli("play", "mapset", *players, "-p", "n=750", "-p", "rounds=2", "--json")
    adversary = json.loads(result.stdout)["seats"][1]
    assert (adversary["status"], adversary["score"], adversary["log"]) == ("ok", 750, "32 100\n")
