"""The path arguments of the staff commands."""

import pytest


@pytest.mark.parametrize("command", ["report", "publish", "verify"])
def test_results_directory_is_accepted_as_argument_or_option(cli, tmp_path, command):
    def get_error(*arguments):
        return cli(command, *arguments, cwd=tmp_path, status=2).stderr

    assert "results holds no results" in get_error()
    assert "other holds no results" in get_error("other")
    assert "other holds no results" in get_error("--results", "other")
    assert "once" in get_error("one", "--results", "other")


def test_run_accepts_directory_of_tournaments_file(cli, tmp_path):
    (tmp_path / "tournaments.yaml").write_text("tournament: {}\n")
    assert "tournaments.yaml:1: unknown key" in cli("run", tmp_path, status=2).stderr
