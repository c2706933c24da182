"""Build limits."""

import pytest

from sandbox.errors import BuildError
from sandbox.instances.program import Program
from sandbox.session.build_session import run_build
from tests.sandbox.harness import PLAYER_FILES


def test_run_build_times_out_in_disk_sleep(harness, monkeypatch):
    monkeypatch.setattr("sandbox.session.build_session.BUILD_TIMEOUT_SECONDS", 0.5)
    with pytest.raises(BuildError, match="exceeded the time limit"):
        run_build(
            harness.pool,
            Program(PLAYER_FILES),
            "python3 -c 'import faulty_players; faulty_players.wait_in_disk_sleep_state()'",
        )
