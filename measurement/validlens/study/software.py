"""The versions of the programs that compute a run's figures."""

from functools import cache
from importlib.metadata import version


@cache
def software() -> dict[str, str]:
    """Return the installed version of validlens, and of each library that its statistics rest on."""
    return {name: version(name) for name in ("validlens", "numpy", "scipy", "pandas", "statsmodels")}
