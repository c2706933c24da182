"""The rules of Map that Set, in small games played as JSON lines."""

from collections import Counter

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.api import Deal, Reply, Step
from engines.mapset import GAME, drawing
from engines.mapset.messages import Params
from orchestrator.gameplay.record import Playback
from tests.engines.recorded_game import COMMON_START_FIELDS, RecordedGame, to_json_value

GUESSER, ADVERSARY = 0, 1
OUT = None
ALTERNATING = [1, 2, 1, 2, 1, 2, 1, 2, 1]
REVERSED = [9, 8, 7, 6, 5, 4, 3, 2, 1]


class MapsetGame(RecordedGame):
    """A series past its `start` step. `requests_by_seat` has all later requests."""

    def __init__(self, n=3, rounds=1, key=b""):
        self.params = Params(n, rounds)
        super().__init__(GAME.play(self.params, Deal(key)), Deal(key))
        self.requests_by_seat = {GUESSER: [], ADVERSARY: []}
        self.submit_replies({}, {})

    def submit_replies(self, *replies):
        super().submit_replies(*replies)
        requests = enumerate(self.outcome.ends) if self.outcome else self.step.requests.items()
        for seat, request in requests:
            self.seat, self.request = seat, to_json_value(request)
            self.requests_by_seat[seat].append(self.request)

    def send_replies(self, *replies):
        """Answer one step with each of `replies`."""
        for reply in replies:
            self.submit_replies(reply)
        return self

    def send_mapping(self, mapping):
        assert self.seat == ADVERSARY
        return self.send_replies({"mapping": mapping})

    def send_query(self, arguments):
        assert self.seat == GUESSER
        return self.send_replies({"query": arguments}).request["answer"]

    def send_guess(self, mapping):
        assert self.seat == GUESSER
        return self.send_replies({"guess": mapping})

    def solve_one_by_one(self):
        return self.send_guess([self.send_query([i + 1])[0] for i in range(self.params.n)])

    def get_last_report(self, seat):
        return self.requests_by_seat[seat][-1]["previous"]


def test_game_declares_params_roles_and_score_direction():
    assert to_json_value(Params()) == {"n": 20, "rounds": 200}
    assert GAME.seats(Params()) == ["guesser", "adversary"]
    assert [role.lower_is_better for role in GAME.roles] == [True, False]


@pytest.mark.parametrize("params", [{"n": 0}, {"rounds": 0}, {"n": 2.5}, {"n": 10_001}])
def test_params_reject_invalid_values(params):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(params, Params)


def test_start_has_only_common_fields():
    assert [set(start) for start in MapsetGame().starts] == [COMMON_START_FIELDS] * 2


def test_play_sends_expected_messages():
    game = MapsetGame(rounds=2).send_mapping([1, 2, 1])
    game.send_replies({"query": [3, 2, 3]}, {"guess": [1, 2, 1]}).send_mapping(
        [3, 3, 3]
    ).send_guess([3, 3, 1])
    first = {"mapping": [1, 2, 1], "guess": [1, 2, 1], "cost": 1}
    second = {"mapping": [3, 3, 3], "guess": [3, 3, 1], "cost": 30}
    assert game.requests_by_seat[GUESSER] == [
        {"type": "ask", "round": 0, "answer": None, "previous": None},
        {"type": "ask", "round": 0, "answer": [1, 2], "previous": None},
        {"type": "ask", "round": 1, "answer": None, "previous": first},
        {"type": "end", "previous": second},
    ]
    assert game.requests_by_seat[ADVERSARY] == [
        {"type": "choose", "round": 0, "previous": None},
        {"type": "choose", "round": 1, "previous": first | {"queries": [[2, 3]], "query_count": 1}},
        {"type": "end", "previous": second | {"queries": [], "query_count": 0}},
    ]
    assert game.outcome.scores == [(1 + 30) / 2, (1 + 3) / 2]
    assert game.outcome.curves == {"learning": {GUESSER: [1, 30], ADVERSARY: [1, 3]}}


def test_ask_has_previous_only_at_start_of_round():
    game = (
        MapsetGame(rounds=2).send_mapping([1, 1, 1]).send_guess([1, 1, 1]).send_mapping([2, 2, 2])
    )
    game.send_query([])
    assert game.request == {"type": "ask", "round": 1, "answer": [], "previous": None}


@pytest.mark.parametrize(
    ("mapping", "answers"),
    [
        (REVERSED, [[7, 8, 9], [4, 5, 6], [1, 2, 3], [3, 6, 9], [2, 5, 8]]),
        (ALTERNATING, [[1, 2]] * 5),
    ],
)
def test_play_answers_example_queries(mapping, answers):
    game = MapsetGame(9).send_mapping(mapping)
    queries = [1, 2, 3], [4, 5, 6], [7, 8, 9], [1, 4, 7], [2, 5, 8]
    assert [game.send_query(query) for query in queries] == answers
    assert game.send_guess(mapping).outcome.scores == [5, 5]


@pytest.mark.parametrize("mapping", [[1], [2, 2], ALTERNATING, REVERSED])
def test_play_charges_n_for_one_query_per_argument(mapping):
    n = len(mapping)
    assert MapsetGame(n).send_mapping(mapping).solve_one_by_one().outcome.scores == [n, n]


def test_play_normalizes_queries_and_allows_empty_query():
    game = MapsetGame().send_mapping([3, 1, 2])
    queries = [[1, 3], [3, 1], [3, 1] * 5000, [3, 1], []]
    assert [game.send_query(query) for query in queries] == [[2, 3]] * 4 + [[]]
    assert game.send_guess([3, 1, 2]).get_last_report(ADVERSARY)["queries"] == [[1, 3]] * 3
    assert (game.outcome.scores[GUESSER], game.illegal_replies) == (5, [])


def test_play_charges_nothing_for_correct_guess():
    assert MapsetGame().send_mapping([2, 3, 1]).send_guess([2, 3, 1]).outcome.scores == [0, 0]


def test_play_charges_10n_and_awards_n_for_wrong_guess():
    game = (
        MapsetGame(rounds=2)
        .send_mapping([2, 3, 1])
        .send_replies({"query": [1]})
        .send_guess([2, 1, 3])
    )
    assert (game.seat, game.request["previous"]["cost"], game.illegal_replies) == (
        ADVERSARY,
        30,
        [],
    )
    assert game.send_mapping([1, 1, 1]).send_guess([1, 1, 2]).outcome.scores == [30, 3]


def test_play_ends_round_at_10n_queries():
    def play_29_queries():
        return MapsetGame().send_mapping([1, 2, 3]).send_replies(*[{"query": [1]}] * 29)

    assert play_29_queries().send_guess([1, 2, 3]).outcome.scores == [29, 3]
    game = play_29_queries().send_replies({"query": [1]})
    assert game.outcome.scores == [30, 3]
    assert game.get_last_report(GUESSER) == {"mapping": [1, 2, 3], "guess": None, "cost": 30}
    assert game.get_last_report(ADVERSARY)["query_count"] == 30


INVALID_NUMBER_LISTS = [[0, 2, 3], [-1, 2, 3], [1, 2, 4], [1, 2, 10**30], [1.0, 2, 3], ["1", 2, 3]]
INVALID_NUMBER_LISTS += [[True, 2, 3], [None, 2, 3], [[1], 2, 3], "123", 1, {}, None]
INVALID_MAPPINGS = [*INVALID_NUMBER_LISTS, [], [1, 2], [1, 2, 3, 1]]
INVALID_REPLIES = [{}, {"ask": [1]}, b'{"query":[1', b'{"query":[1]}{}', b'{"\xff":1']


@pytest.mark.parametrize(
    "reply",
    [{"guess": guess} for guess in INVALID_MAPPINGS]
    + [{"guess": [1, 2, 3], "query": [1]}, {"guess": None, "query": [1]}],
    ids=str,
)
def test_play_ends_round_on_illegal_guess(reply):
    game = MapsetGame().send_mapping([1, 2, 3]).send_replies(reply)
    assert game.get_last_report(GUESSER) == {"mapping": [1, 2, 3], "guess": None, "cost": 30}
    assert game.outcome.scores == [30, 3]
    assert [seat for seat, _ in game.illegal_replies] == [GUESSER]


@pytest.mark.parametrize(
    "reply", [{"query": q} for q in INVALID_NUMBER_LISTS] + INVALID_REPLIES, ids=str
)
def test_play_treats_other_illegal_reply_as_empty_query(reply):
    game = MapsetGame().send_mapping([1, 2, 3]).send_replies(reply)
    assert game.request["answer"] == []
    assert game.send_guess([1, 2, 3]).get_last_report(ADVERSARY)["queries"] == [[]]
    assert game.outcome.scores == [1, 1]
    assert [seat for seat, _ in game.illegal_replies] == [GUESSER]


def test_checks_state_expected_value():
    game = MapsetGame().send_mapping([1]).send_replies({"query": [4]}, {}, {"guess": [1]})
    assert [expected for _, expected in game.illegal_replies] == [
        '"mapping" to be 3 values, each from 1 to 3',
        '"query" to contain arguments from 1 to 3',
        'exactly one of "query" and "guess"',
        '"guess" to be 3 values, each from 1 to 3',
    ]


def test_play_ignores_unknown_fields():
    game = MapsetGame().send_replies(
        {"mapping": [1, 1, 2], "why": 1}, {"query": [3], "why": {"guess": 1}}
    )
    assert game.send_replies({"guess": [1, 1, 2], "why": None}).outcome.scores == [1, 1]
    assert game.illegal_replies == []


def test_play_charges_faulted_guesser_10n_per_round():
    game = MapsetGame(rounds=3).send_mapping([1, 2, 3]).send_guess([1, 2, 3])
    game.send_mapping([1, 2, 3]).send_replies({"query": [2]}, OUT).send_mapping(
        [1, 2, 3]
    ).send_replies(OUT)
    assert game.outcome.curves["learning"] == {GUESSER: [0, 30, 30], ADVERSARY: [0, 3, 3]}
    assert game.outcome.scores == [20, 2]


@pytest.mark.parametrize(
    "reply",
    [{"mapping": mapping} for mapping in INVALID_MAPPINGS] + [*INVALID_REPLIES, OUT],
    ids=str,
)
def test_play_awards_nothing_without_legal_mapping(reply):
    assert MapsetGame().send_replies(reply).solve_one_by_one().outcome.scores == [3, 0]
    assert MapsetGame().send_replies(reply, OUT).outcome.scores == [30, 0]


def test_play_limits_illegal_mapping_penalty_to_its_round():
    game = (
        MapsetGame(rounds=2)
        .send_mapping([])
        .solve_one_by_one()
        .send_mapping([1, 1, 1])
        .solve_one_by_one()
    )
    assert game.outcome.scores == [3, 1.5]


@pytest.mark.parametrize(
    ("query_sizes", "expected_count"),
    [
        ([40] * 400, 32),
        ([40] * 32 + [0, 1, 0], 33),  # exactly 32n arguments
        ([40] * 31 + [39, 2, 1], 32),  # a prefix: the last query would fit, but follows a gap
        ([1] * 40, 40),
        ([1] * 41, 40),
        ([0] * 400, 40),
    ],
)
def test_previous_is_limited_to_n_queries_and_32n_arguments(query_sizes, expected_count):
    queries = [list(range(1, size + 1)) for size in query_sizes]
    game = (
        MapsetGame(40).send_mapping([1] * 40).send_replies(*({"query": query} for query in queries))
    )
    if not game.outcome:
        game.send_guess([1] * 40)
    previous = game.get_last_report(ADVERSARY)
    assert previous["queries"] == queries[:expected_count]
    assert previous["query_count"] == previous["cost"] == len(queries)


@pytest.mark.parametrize("fault", [OUT, {"mapping": []}], ids=["out", "illegal"])
def test_guesser_score_excludes_default_mappings(fault):
    game = (
        MapsetGame(rounds=3)
        .send_mapping([1, 2, 3])
        .send_replies(*[{"query": []}] * 9)
        .send_guess([1, 2, 3])
    )
    game.send_replies(fault).solve_one_by_one().send_replies(fault, OUT)
    assert game.outcome.curves["learning"][GUESSER] == [9, 3, 30]
    assert game.outcome.scores == [9, 1]
    version_1 = Playback(
        GAME.select_version(1), game.params, game.recorder.encode_record()
    ).compute_outcome()
    assert version_1.scores == [14, 1]


def test_guesser_score_includes_default_mappings_if_none_chosen():
    assert MapsetGame(rounds=2).send_replies(OUT).solve_one_by_one().send_replies(
        OUT, OUT
    ).outcome.scores == [16.5, 0]


def test_select_version_returns_only_declared_versions():
    assert GAME.select_version(GAME.version) is GAME
    assert GAME.select_version(GAME.version + 1) is None


def test_frames_contain_every_query_and_no_other_move():
    game = (
        MapsetGame(rounds=2)
        .send_mapping([1, 2, 3])
        .send_replies(*[{"query": [3, 1]}] * 4, {}, {"guess": []})
    )
    game.send_mapping([2, 2, 2]).send_replies({"query": [2]}, OUT)
    steps = [*Playback(GAME, game.params, game.recorder.encode_record())]
    steps.append((Step(dict(enumerate(game.outcome.ends)), Reply), {}))
    failed = {"guess": None, "cost": 30}
    assert list(drawing.frames(game.params, Deal(b""), steps)) == [
        *[{"mapping": (1, 2, 3), "is_default": False}, *[[1, 2]] * 4, [], failed],
        *[{"mapping": (2, 2, 2), "is_default": False}, [2], failed],
    ]


def list_default_mappings(key, rounds):
    game = MapsetGame(2, rounds, key).send_replies(*[OUT] * 2 * rounds)
    return [tuple(message["previous"]["mapping"]) for message in game.requests_by_seat[GUESSER][1:]]


def test_default_mapping_is_seeded_and_uniform():
    assert (
        list_default_mappings(b"a", 20)
        == list_default_mappings(b"a", 20)
        != list_default_mappings(b"b", 20)
    )
    counts = Counter(list_default_mappings(b"a", 800))
    assert set(counts) == {(1, 1), (1, 2), (2, 1), (2, 2)}
    assert all(160 < count < 240 for count in counts.values())


N = 3
HYPOTHESIS_SETTINGS = settings(derandomize=True, deadline=None, max_examples=60, database=None)
mappings = st.lists(st.integers(1, N), min_size=N, max_size=N)
lists = mappings | st.lists(st.integers(0, N + 1), max_size=N + 1)
guesser_replies = st.dictionaries(st.sampled_from(["query", "query", "guess", "x"]), lists)


@HYPOTHESIS_SETTINGS
@given(mappings, mappings, st.lists(st.lists(st.integers(1, N), max_size=4), max_size=6))
def test_play_reveals_only_images_of_queries(first, second, queries):
    def compute_image(mapping, query):
        return sorted({mapping[argument - 1] for argument in query})

    equivalent_queries = [
        query for query in queries if compute_image(first, query) == compute_image(second, query)
    ]
    games = [MapsetGame(N).send_mapping(mapping) for mapping in (first, second)]
    for game in games:
        assert [game.send_query(query) for query in equivalent_queries] == [
            compute_image(first, query) for query in equivalent_queries
        ]
        assert (
            len(game.requests_by_seat[ADVERSARY]) == 1
        )  # no request reaches it during the queries
    assert games[0].requests_by_seat[GUESSER] == games[1].requests_by_seat[GUESSER]


@HYPOTHESIS_SETTINGS
@given(st.lists(st.tuples(lists, st.lists(guesser_replies, max_size=4)), min_size=1, max_size=3))
def test_play_scores_match_reports_and_playback(script):
    game = MapsetGame(N, len(script))
    for mapping, replies in script:
        game.send_mapping(mapping)
        for reply in [*replies, {"guess": mapping}]:
            if not game.outcome and game.seat == GUESSER:
                game.send_replies(reply)

    reports = [message["previous"] for message in game.requests_by_seat[ADVERSARY][1:]]
    adversary_scores, chosen_costs = [], []
    for (mapping, _), report in zip(script, reports, strict=True):
        is_correct = report["guess"] == report["mapping"]
        query_count = report.pop("query_count")
        assert report["cost"] == (query_count if is_correct else 10 * N)
        assert len(report["queries"]) == min(query_count, N)
        assert all(query == sorted(set(query)) for query in report.pop("queries"))
        adversary_scores.append(min(report["cost"], N) if report["mapping"] == mapping else 0)
        if report["mapping"] == mapping:
            chosen_costs.append(report["cost"])
    assert [m["previous"] for m in game.requests_by_seat[GUESSER] if m["previous"]] == reports
    costs = chosen_costs or [report["cost"] for report in reports]
    assert game.outcome.scores == [sum(costs) / len(costs), sum(adversary_scores) / len(script)]
    assert (
        Playback(GAME, game.params, game.recorder.encode_record()).compute_outcome() == game.outcome
    )
