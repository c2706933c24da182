"""The CSV, terminal, report and group pages show the same rows and notices."""

import csv

import pytest

from orchestrator.cli.commands.report import print_report
from orchestrator.model.participation import Absence, AbsenceReason, Participation
from orchestrator.reporting.group_pages import write_group_pages
from orchestrator.services.report import write_report_files
from tests.harness.scripted_games import create_configuration

PARAMS = {"players": 2, "packet": 4, "colors": 2}


@pytest.fixture
def render_outputs(play_games, open_page, capsys):
    def render_all_outputs(*configurations, **options):
        store, schedule, aggregators = play_games(*configurations, **options)
        print_report(write_report_files(store))
        write_group_pages(store, schedule, aggregators)
        with (store.directory / "standings.csv").open(newline="") as stream:
            rows = list(csv.DictReader(stream))
        return {
            "csv": "\n".join(row["note"] for row in rows),
            "terminal": capsys.readouterr().out,
            "report": open_page(store.directory / "report.html").inner_text("section"),
            "group": open_page(store.directory / "groups/a/index.html").inner_text("#standings"),
        }

    return render_all_outputs


def list_outputs_containing(outputs, text):
    return [name for name, output in outputs.items() if text in output]


def test_outputs_are_provisional_until_all_games_have_results(render_outputs):
    configuration = create_configuration("skittles", PARAMS, "ab")
    outputs = render_outputs(configuration, max_games=9)
    assert list_outputs_containing(outputs, "hold 8 of 10 games") == list(outputs)
    assert list_outputs_containing(render_outputs(configuration), "Provisional") == []


def test_outputs_explain_fixed_sample_of_lineups(render_outputs):
    configuration = create_configuration("skittles", PARAMS, "abcd")
    del configuration.lineups[-1]
    outputs = render_outputs(configuration)
    assert list_outputs_containing(outputs, "the same sample of line-ups") == list(outputs)


def test_outputs_show_exclusion_reason_except_in_class_report(render_outputs, injection):
    participation = {
        "skittles": Participation(
            "skittles", [Absence("a", AbsenceReason.EXCLUDED, injection[:40])]
        )
    }
    outputs = render_outputs(
        create_configuration("skittles", PARAMS, "bc"), participation=participation
    )
    assert list_outputs_containing(outputs, AbsenceReason.EXCLUDED) == list(outputs)
    assert list_outputs_containing(outputs, injection[:40]) == ["csv", "terminal", "group"]


def test_outputs_list_invalid_groups_for_schedule_without_participation(render_outputs):
    excluded_submissions = {"skittles/a": "compiler error"}
    outputs = render_outputs(
        create_configuration("skittles", PARAMS, "bc"), excluded_submissions=excluded_submissions
    )
    assert list_outputs_containing(outputs, "Invalid submission") == list(outputs)
