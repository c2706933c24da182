import subprocess
import sys

import pytest

from engines.bridges.simulator.preloading import select_preloadable_files
from orchestrator.submissions.languages.simulator_player import read_seat_files
from sandbox.instances.program import write_files

DECLARATIONS = b"""
import random
from dataclasses import dataclass, field

@dataclass(frozen=True)
class Move:
    cells: list = field(default_factory=list)

    def draw(self):
        return random.random(), open(__file__)
"""
SEAT_SCRIPT = """
import sys
from engines.bridges.simulator import seat
seat.preload("models/move.py")
seat.install_public_modules(sys.argv[1])
import models.move, models.other
print(models.move.Move(), models.move.__file__, models.other.VALUE)
"""


@pytest.mark.parametrize(
    "source",
    [
        "import random\nSEED = random.random()",
        "import random\ndef draw(seed=random.random()): ...",
        "DATA = open('data').read()",
        "PATH = __file__",
        "import shapely",
        "@register\nclass Move: ...",
    ],
)
def test_select_preloadable_files_omits_a_module_with_effects_and_its_importers(source):
    files = {"move.py": DECLARATIONS, "impure.py": source.encode(), "user.py": b"import impure"}
    assert list(select_preloadable_files(files, ["random", "dataclasses"])) == ["move.py"]


def test_install_public_modules_uses_the_trusted_copy_at_the_path_of_the_seat(tmp_path):
    write_files(tmp_path / "support", read_seat_files({"models/move.py": DECLARATIONS}))
    tree = tmp_path / "tree"
    write_files(tree, {"models/move.py": b"raise SystemExit", "models/other.py": b"VALUE = 3"})
    command = [sys.executable, "-c", SEAT_SCRIPT, tree]
    output = subprocess.check_output(command, cwd=tmp_path / "support", text=True)
    assert output == f"Move(cells=[]) {tree}/models/move.py 3\n"
