"""The operations as functions. `./dev docs` writes their stub from the same table."""

from ._apply import perform
from ._signatures import make_functions

_functions = make_functions(perform, "pixlane")
globals().update(_functions)
__all__ = list(_functions)
