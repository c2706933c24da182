from orchestrator.console import format_table


def test_format_table_aligns_wide_and_combining_characters():
    rows = [["group", "score"], ["漢字", "1"], ["e\u0301", "22"]]
    assert format_table(rows).splitlines() == ["group  score", "漢字       1", "e\u0301         22"]


def test_format_table_keeps_markup_and_escapes_control_characters():
    assert format_table([["[red]:smile:\x1b\n", "1"]]) == "[red]:smile:\\x1b\\n  1"


def test_format_table_does_not_wrap_or_truncate(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    cell = "long name " * 50 + "end"
    assert format_table([[cell, "1"]]) == f"{cell}  1"
