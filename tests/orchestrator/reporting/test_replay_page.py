import base64
import gzip
import itertools
import json
import re
import subprocess
import sys

import pytest

from engines import catalog
from engines.api import Deal
from orchestrator.errors import UserError
from orchestrator.gameplay.driver import GameDriver
from orchestrator.gameplay.record import GameRecorder
from orchestrator.reporting import replay_page
from orchestrator.reporting.replay_page import render_replay
from tests.harness.scripted_games import play_scripted_game

SHORT_GAME_PARAMS = {
    "gossip": {"turns": 30},
    "skittles": {"players": 3, "packet": 30, "colors": 4},
    "mapset": {"n": 6, "rounds": 3},
}
ECHO_SOURCE = """
from msgspec import Struct
from engines.api import *

class Params(Struct, frozen=True):
    instance: File

class Prompt(Request):
    number: int

class Word(Reply, frozen=True):
    word: str

PROMPT = Question(Prompt, Word)

def play(params, deal):
    yield from begin([Start()])
    for number in range(3):
        yield from PROMPT.hear({0: Prompt(2**60 + number)})
    return Outcome([7])

GAME = Game(title="Echo", version=1, params=Params, roles=[Role("parrot", [PROMPT])],
            seats=lambda params: ["parrot"], play=play)
"""


def decode_page_data(page):
    encoded = re.search(r'<script id="data"[^>]*>(.*?)</script>', page)[1]
    return gzip.decompress(base64.b64decode(encoded)).decode()


@pytest.fixture
def render_game():
    def play_and_render(name, groups=("ann", "bob"), title="a game", **options):
        game = catalog.load(name)
        record, outcome = play_scripted_game(game, SHORT_GAME_PARAMS[name], **options)
        seats = [groups[seat % len(groups)] for seat in range(len(outcome.scores))]
        return render_replay(game, SHORT_GAME_PARAMS[name], record, seats, title), outcome

    return play_and_render


@pytest.fixture
def render_echo(tmp_path, injection):
    """Render a three-prompt game. Keyword arguments add drawing files, by suffix."""
    directory = tmp_path / "echo"
    directory.mkdir()
    (directory / "__init__.py").write_text(ECHO_SOURCE)

    def render_with_files(**files):
        for suffix, text in files.items():
            (directory / f"drawing.{suffix}").write_text(text)
        game = catalog.load(str(directory))
        recorder = GameRecorder(Deal(b"key"), lambda *_: None)
        driver = GameDriver(game.play(None, Deal(b"key")))
        for line in b"{}", json.dumps({"word": f"</script>{injection}"}).encode(), b"{?", None:
            driver.submit_moves(recorder.record_step(driver.step, [line]))
        params = {"instance": {"name": "first.txt", "text": "the hidden instance"}}
        return render_replay(game, params, recorder.encode_record(), ["polly"], "a game")

    return render_with_files


def get_frame_index(tab):
    return int(tab.input_value("#scrubber"))


def test_render_replay_seeks_with_buttons_keys_and_scrubber(render_game, open_page):
    tab = open_page(render_game("gossip")[0])
    keys = ["ArrowLeft", "ArrowRight", "Shift+ArrowRight", "ArrowLeft", "End", "ArrowRight", "Home"]
    for key, expected in zip(keys, [0, 1, 11, 10, 30, 30, 0], strict=True):
        tab.keyboard.press(key)
        assert get_frame_index(tab) == expected
    for button, expected in ("last", 30), ("back", 29), ("first", 0), ("next", 1):
        tab.click(f"#{button}")
        assert get_frame_index(tab) == expected
    tab.fill("#scrubber", "20")
    tab.keyboard.press("ArrowRight")
    assert tab.inner_text("#caption").startswith("Turn 20 (21 of 30)")


def test_render_replay_pauses_and_stops_at_last_frame(render_game, open_page):
    tab = open_page(render_game("gossip")[0])
    tab.click("#next")
    for pressed in "true", "false":
        tab.keyboard.press("Space")
        assert tab.get_attribute("#play", "aria-pressed") == pressed
    for key in "++++-":
        tab.keyboard.press(key)
    assert tab.input_value("#speed") == "16"
    tab.click("#play")
    tab.wait_for_selector("#play[aria-pressed=false]")
    assert get_frame_index(tab) == 30


@pytest.mark.parametrize("name", SHORT_GAME_PARAMS)
def test_render_replay_draws_every_frame_with_faults_and_escapes_names(
    name, render_game, open_page, injection
):
    line_indexes = itertools.count()

    def modify_reply(seat, line):
        index = next(line_indexes)
        return None if seat == 1 and index > 15 else b'{"?' if index % 7 == 6 else line

    tab = open_page(
        render_game(name, [injection, "bob"], f"</title>{injection}", modify_reply=modify_reply)[0]
    )
    captions = tab.evaluate(
        """() => Array.from({length: +scrubber.max + 1}, () => {
            const text = caption.textContent + stage.textContent;
            next.click();
            return text;
        })"""
    )
    assert len(set(captions)) == len(captions) > 10
    assert not re.search("undefined|NaN|null", "".join(captions))
    assert injection in "".join(captions)
    assert tab.title().endswith(injection)
    assert tab.locator("img").count() == 0


def test_render_replay_gossip_shows_final_scores_and_follows_guest_or_item(render_game, open_page):
    page, outcome = render_game("gossip")
    tab = open_page(page)
    tab.select_option("#follow", "item 90")
    assert tab.locator(".guest:not(.dim)").count() == 1
    tab.select_option("#follow", "")
    tab.click("#last")
    assert f"Group score {outcome.metrics['group_score']:.1f}" in tab.inner_text("#about")
    best = max(range(90), key=outcome.scores.__getitem__)
    tab.locator(".guest").nth(best).click()
    assert f"Score {outcome.scores[best]}." in tab.inner_text("#about")


def test_render_replay_skittles_frames_conserve_skittles_and_match_enjoyment(render_game):
    page, outcome = render_game(
        "skittles", modify_reply=lambda seat, line: None if seat == 2 else line
    )
    frames = json.loads(decode_page_data(page))["frames"]
    eaten = 0
    for frame in frames:
        eaten += sum(count for _, count, _ in frame["ate"].values())
        assert eaten + sum(map(sum, frame["hands"])) == 90
    assert eaten == 90
    assert any(offer["taken_by"] is not None for frame in frames for offer in frame["offers"])
    assert frames[-1]["enjoyment"] == pytest.approx(outcome.seat_metrics["enjoyment"], abs=1e-4)


def test_render_replay_mapset_shows_answers_and_verdicts(render_game, open_page):
    page, _ = render_game("mapset")
    mapping = json.loads(decode_page_data(page))["frames"][0]["mapping"]
    tab = open_page(page)
    tab.fill("#scrubber", "3")
    assert tab.locator("tr.current td").all_inner_texts() == ["3", "{2}", f"{{{mapping[1]}}}"]
    tab.fill("#scrubber", "8")
    assert "guesses correctly: the round costs 7" in tab.inner_text("#stage")
    tab.click(".series .failed")
    assert tab.inner_text("#caption") == "Round 1 (2 of 3): the mapping"


def test_render_replay_defaults_to_transcript(render_echo, open_page, injection):
    page = render_echo()
    tab = open_page(page)
    tab.keyboard.press("End")
    text = tab.inner_text("#stage")
    for expected in str(2**60 + 1), json.dumps(f"</script>{injection}"), "illegal reply", "out of":
        assert expected in text
    assert "first.txt" in page
    assert "hidden instance" not in page + decode_page_data(page)


def test_render_replay_loads_drawing_from_game_directory(render_echo, open_page):
    python = "def frames(params, deal, steps):\n    yield next(iter(steps))[0].reply.__name__"
    with pytest.raises(UserError, match=r"no drawing\.js"):
        render_echo(py=python)
    tab = open_page(render_echo(js="const drawing = (stage, game) => (i) => game.frames[i];"))
    assert tab.inner_text("#caption") == "Reply"
    assert "polly 7.00" in tab.inner_text(".result")


def test_render_replay_truncates_frames_and_keeps_final_scores(render_game, open_page, monkeypatch):
    monkeypatch.setattr(replay_page, "MAX_FRAME_BYTES", 70)
    page, outcome = render_game("mapset")
    tab = open_page(page)
    tab.keyboard.press("End")
    assert f"its first {get_frame_index(tab) + 1} frames" in tab.inner_text(".notice")
    assert f"{outcome.scores[0]:.2f}" in tab.inner_text(".result")


def test_render_replay_omits_deal_key_and_blocks_network(render_game):
    key = b"a key to be kept"
    page, _ = render_game("skittles", key=key)
    for encoding in key.decode(), key.hex(), base64.b64encode(key).decode()[:20]:
        assert encoding not in page + decode_page_data(page)
    assert "content=\"default-src 'none'; script-src &#39;sha256-" in page


def test_render_replay_does_not_import_numpy():
    code = "import sys, orchestrator.reporting.replay_page; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
