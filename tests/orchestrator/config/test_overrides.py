import pytest

from orchestrator.config.overrides import GroupSettings, resolve_settings
from orchestrator.errors import UserError
from tests.harness.tournaments import parse_course

TOURNAMENTS = "tournaments: {a: {game: skittles}, b: {game: mapset}}\n"


def test_resolve_settings_prefers_game_specific_keys(tmp_path):
    overrides = parse_course(
        tmp_path,
        f"{TOURNAMENTS}overrides:\n"
        "  mapset/007: {run: ./player, ranked: yes}\n"
        "  007: {entry: a.py, ranked: no}\n"
        "  skittles/g2: {excluded: late}\n",
    ).overrides
    expected_by_group = {
        ("skittles", "007"): GroupSettings({"entry": "a.py"}, ranked=False),
        ("mapset", "007"): GroupSettings({"run": "./player"}),
        ("skittles", "g2"): GroupSettings(excluded="late"),
        ("mapset", "g2"): GroupSettings(),
    }
    for (game, group), expected in expected_by_group.items():
        assert resolve_settings(overrides, game, group) == expected


@pytest.mark.parametrize(
    ("entry", "expected_message"),
    [
        ("g1: {exclude: late}", "unknown key 'exclude' .* did you mean 'excluded'"),
        ("skitles/g1: {ranked: false}", "unknown game 'skitles' .* did you mean 'skittles'"),
        ("g1: {excluded: false}", "excluded takes the reason"),
        ("g1: {excluded: }", "excluded takes the reason"),
        ("g1: {ranked: maybe}", "ranked takes true or false"),
        ("g1: {run: a, entry: b}", ".* both `run` and `entry`"),
        ("g1: excluded", ".* takes `key: value` entries"),
        ("ranked: false", "ranked belongs to a group"),
    ],
)
def test_parse_overrides_reports_invalid_entry_with_line(tmp_path, entry, expected_message):
    with pytest.raises(UserError, match=rf"t\.yaml:3: {expected_message}"):
        parse_course(tmp_path, f"{TOURNAMENTS}overrides:\n  {entry}\n")
