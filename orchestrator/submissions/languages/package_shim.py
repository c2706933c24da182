"""Copied into a submission's `.tourney/`, to make its root a package for relative imports."""

import os.path

__path__ = [os.path.dirname(os.path.dirname(__file__))]  # noqa: PTH120
