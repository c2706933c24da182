import click
import pytest

from orchestrator.cli.duration import DurationType


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("45m", 2700), ("1.5H", 5400), ("1h 30m", 5400)]
)
def test_duration_type_converts_to_seconds(text, seconds):
    assert DurationType()(text) == seconds


@pytest.mark.parametrize("text", ["", "90", "0s", "-5m", "5d", "m", "infs"])
def test_duration_type_rejects_other_text(text):
    with pytest.raises(click.BadParameter, match="like 90s, 45m or 8h"):
        DurationType()(text)
