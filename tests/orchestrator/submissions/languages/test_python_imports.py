"""Selection of the installed packages to import before a submission's seats are forked."""

import pytest

from engines import catalog
from orchestrator.submissions.builder import DEFAULT_PRELOAD, build_submission
from orchestrator.submissions.languages.python_imports import MAX_IMPORTS, list_package_imports
from sandbox.backends.selection import select_backend
from sandbox.instances.pool import InstancePool


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import scipy.stats, pandas as pd", ["scipy.stats", "pandas"]),
        ("from scipy import stats as s", ["scipy", "scipy:stats"]),
        ("from scipy import (\n  stats,  # (a)\n  fft,\n)", ["scipy", "scipy:stats", "scipy:fft"]),
        ("\ufeffimport \\\r\n  pandas\r\n", ["pandas"]),
        ("def f():\n    import pandas\ntry: import shapely", ["pandas", "shapely"]),
        ("import scipy as sp\nsp.stats.norm()", ["scipy", "scipy:stats"]),
        ("import antigravity, engines.sdk, sandbox.supervisor.fork_server", []),
        ("import numpy.f2py.__main__\nfrom pip import __main__, *", ["pip"]),
        ("from . import model", ["sklearn.svm"]),
        ("import library.model", ["sklearn.svm"]),
        ("# import pandas", []),
    ],
)
def test_list_package_imports_follows_reachable_files(source, expected):
    files = {
        "player.py": source.encode(),
        "library/model.py": b"import sklearn.svm, player",
        "train.py": b"import torch",
    }
    assert list_package_imports(files, ["player"]) == expected


def test_list_package_imports_omits_shadowed_name():
    files = {"player.py": b"import scipy.stats", "scipy/stats.py": b""}
    assert list_package_imports(files, ["player"]) == []


def test_list_package_imports_bounds_import_count():
    source = "".join(f"import package{index}\n" for index in range(2 * MAX_IMPORTS))
    assert len(list_package_imports({"player.py": source.encode()}, ["player"])) == MAX_IMPORTS


def test_create_program_preloads_scipy_stats_by_default():
    game = catalog.load("gossip")
    source = b"""from engines.gossip.player import Guest, listen
class Player(Guest):
    def turn(self, turn):
        from scipy import stats
        return listen("left")
"""
    with InstancePool(select_backend("native", None)[0]) as pool:
        build = build_submission(pool, game, {"player.py": source})
        program = build.create_program(game, DEFAULT_PRELOAD)
        instance = pool.acquire_instances({"group": lambda: program}, 4096)["group"]
        assert instance.rejected_imports == {}
        assert instance.imported_bytes > 20 << 20
