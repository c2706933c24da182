import importlib.metadata
from unittest import mock

from click.testing import CliRunner

from orchestrator import __version__
from orchestrator.cli import tourney


def test_version_option_needs_no_distribution_metadata():
    error = importlib.metadata.PackageNotFoundError
    with mock.patch.object(importlib.metadata, "version", side_effect=error):
        result = CliRunner().invoke(tourney, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"tourney, version {__version__}\n")
