"""A store of scripted games, and a browser that fails a test on any error or network request."""

import pytest

from orchestrator.model.game_ids import GameSequence
from orchestrator.model.schedule import Schedule
from orchestrator.reporting.csv_export import write_csv_files
from orchestrator.storage.store import Store
from tests.harness.scripted_games import play_scheduled_game

SEED = "the-secret-seed"


@pytest.fixture
def play_games(tmp_path):
    """Play configurations into one store, and return (store, schedule, aggregators)."""
    with Store.open_for_writing(tmp_path / "results") as store:

        def play_configurations(
            *configurations, modify_seat=lambda *_: None, max_games=None, **schedule_fields
        ):
            schedule = Schedule(SEED, list(configurations), **schedule_fields)
            store.write_schedule(schedule)
            for configuration in configurations:
                games = list(GameSequence(SEED, configuration))[:max_games]
                store.add_games([play_scheduled_game(configuration, g, modify_seat) for g in games])
            return store, schedule, write_csv_files(store, schedule)

        yield play_configurations


@pytest.fixture(scope="session")
def injection():
    """Return a name that has an effect if a page parses it as markup, script or template."""
    return "<img src=x onerror=\"document.title='!'\"><!--<script>&amp;'{{7*7}}`${1}`<b>"


@pytest.fixture
def open_page(chromium, tmp_path):
    """Open HTML text or a path. Any console message or network request fails the test."""
    tab = chromium.new_page(viewport={"width": 1280, "height": 800})
    tab.set_default_timeout(60_000)
    errors = []
    tab.on("console", lambda message: errors.append(message.text))
    tab.on("pageerror", lambda error: errors.append(error.stack))
    tab.on("request", lambda request: request.url.startswith("file:") or errors.append(request.url))

    def load_page(page):
        if isinstance(page, str):
            text, page = page, tmp_path / "page.html"
            page.write_text(text, "utf-8")
        tab.goto(page.as_uri())
        if tab.locator("#data").count():
            tab.wait_for_selector("body[data-ready]", state="attached")
        return tab

    yield load_page
    tab.close()
    assert errors == []
