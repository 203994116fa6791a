"""pixlane's operations on Dask arrays, with the result of one machine whatever the chunks are.

    image = dask.array.from_zarr("cells.zarr")
    labels = pixlane.dask.label(pixlane.dask.threshold(pixlane.dask.gaussian(image, sigma=2)))
    labels.to_zarr("labels.zarr")

Nothing is computed until it is asked for. A table is a Delayed, which gives a dict of columns.
"""

import importlib.util

if importlib.util.find_spec("dask") is None:
    raise ModuleNotFoundError('pixlane.dask needs Dask: pip install "pixlane[dask]"', name="dask")

from . import _operations
from ._dispatch import apply
from ._operations import *  # noqa: F403

apply.__module__ = __name__
__all__ = ["apply"]
__all__ += _operations.__all__
