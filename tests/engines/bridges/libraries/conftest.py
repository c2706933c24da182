import pytest


@pytest.fixture(autouse=True)
def require_libraries():
    pytest.importorskip("pyspiel")
    pytest.importorskip("pettingzoo")
