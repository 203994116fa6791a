"""The picture that a notebook shows for an Image."""

import numpy as np

from ._apply import apply
from ._formats import FORMATS, GRAY
from ._image import Image, image_of
from ._jpeg import encode_jpeg

_LONGEST_SIDE = 1024
_MOST_CHANNELS = 6


def _picture_of(channel: Image, longest_side: int) -> Image:
    layout = channel._parts[0].layout
    steps = ["project:method=max"] * (layout.depth > 1)
    scale = min(longest_side / max(layout.width, layout.height), 1)
    width, height = (max(round(side * scale), 1) for side in (layout.width, layout.height))
    if channel.kind == "intensity":
        steps.append(f"resize:width={width},height={height}")
        is_stretched = FORMATS[layout.format].model == GRAY or channel.dtype.itemsize > 2
        steps += ["rescale:type=u8"] * is_stretched
    else:
        steps.append(f"resize:width={width},height={height},interpolation=nearest")
        steps.append("colorize" if channel.kind == "labels" else "compare:with=0,is=not-equal")
    picture: Image = apply(channel, *steps, "convert:format=rgb24")
    return picture


def preview(image: Image) -> bytes:
    """Channels stand side by side, and a stack shows its maximum projection."""
    parts = image._parts[:_MOST_CHANNELS]
    side = _LONGEST_SIDE // min(len(parts), 3)
    pictures = [_picture_of(image_of([part], image._is_stack, None), side) for part in parts]
    row = np.hstack([np.asarray(each).reshape(each.shape[-3:]) for each in pictures])
    return encode_jpeg(row, subsampling="444", device="cpu")
