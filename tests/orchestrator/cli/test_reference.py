from pathlib import Path

from orchestrator.cli import tourney
from orchestrator.cli.reference import render_command_reference

PAGE_PATH = Path(__file__).parents[3] / "docs" / "commands.md"


def test_render_command_reference_matches_committed_page():
    assert PAGE_PATH.read_text("utf-8") == render_command_reference(), "run `make generated`"


def test_render_command_reference_describes_every_command_and_option():
    sections = render_command_reference().split("### `tourney ")[1:]
    sections_by_name = {section.partition("`")[0]: section for section in sections}
    assert sections_by_name.keys() == tourney.commands.keys()
    for name, command in tourney.commands.items():
        for param in command.params:
            if param.param_type_name == "option":
                assert param.help and param.opts[-1] in sections_by_name[name]
