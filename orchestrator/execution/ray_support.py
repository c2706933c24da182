"""Ray is a conditional dependency, because it has no wheel for some platforms."""

import importlib.util
import platform


def describe_missing_ray() -> str | None:
    """Return an error message if Ray is not installed."""
    if importlib.util.find_spec("ray"):
        return None
    return (
        f"`tourney run` needs Ray, which is not installed for Python {platform.python_version()} "
        f"on {platform.system()} {platform.machine()}. Install tourney with Python 3.11 to 3.14, "
        "on Linux or Apple silicon. `new`, `play`, `check` and `compare` work without Ray."
    )
