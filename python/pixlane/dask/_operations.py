"""The operations as functions. `./dev docs` writes their stub from the same table."""

from .._signatures import make_functions
from ._dispatch import perform

_functions = make_functions(perform, "pixlane.dask")
globals().update(_functions)
__all__ = list(_functions)
