from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from orchestrator.model.schedule import Schedule
from orchestrator.services.revealed_deals import (
    RevealedDealsError,
    allow_revealed_deals,
    check_revealed_deals,
    list_revealed_tournaments,
    mark_deals_revealed,
)
from orchestrator.storage.store import Store

COURSE = SimpleNamespace(seed=None, path=Path("tournaments.yaml"))


def test_check_revealed_deals_guards_instance_file_in_later_tournament(configure, tmp_path):
    def create_week(name, groups):
        configuration = configure(groups, tournament=name)
        setup = replace(configuration.setup, params={"map": {"name": "m", "text": "towns"}})
        return replace(configuration, setup=setup)

    week1 = create_week("week1", "a")
    schedule = Schedule("seed", [week1, create_week("week2", "ab")])
    with Store.open_for_writing(tmp_path) as store:
        mark_deals_revealed(store, Schedule("seed", [week1]))
        assert list_revealed_tournaments(store, schedule) == ["week1"]
        with pytest.raises(RevealedDealsError, match="--keep-deals --only week2"):
            check_revealed_deals(COURSE, store, schedule, ["week2"])
        allow_revealed_deals(store, schedule, ["week2"])
        check_revealed_deals(COURSE, store, schedule, ["week2"])


def test_check_revealed_deals_accepts_new_seed_except_for_instance_file(configure, tmp_path):
    def create_schedule(seed, groups, text=None):
        configuration = configure(groups)
        if text:
            setup = replace(configuration.setup, params={"map": {"name": "m", "text": text}})
            configuration = replace(configuration, setup=setup)
        return Schedule(seed, [configuration])

    with Store.open_for_writing(tmp_path) as store:
        mark_deals_revealed(store, create_schedule("old", "a"))
        mark_deals_revealed(store, create_schedule("old", "a", "towns"))
        check_revealed_deals(COURSE, store, create_schedule("old", "a"), ["t"])
        with pytest.raises(RevealedDealsError, match="skittles/b"):
            check_revealed_deals(COURSE, store, create_schedule("old", "ab"), ["t"])
        check_revealed_deals(COURSE, store, create_schedule("new", "ab"), ["t"])
        with pytest.raises(RevealedDealsError, match="instance files"):
            check_revealed_deals(COURSE, store, create_schedule("new", "ab", "towns"), ["t"])
        check_revealed_deals(COURSE, store, create_schedule("new", "ab", "other towns"), ["t"])
