import shutil

import pytest


@pytest.fixture
def require_compilers():
    if not (shutil.which("javac") and shutil.which("g++")):
        pytest.skip("requires javac and g++")
