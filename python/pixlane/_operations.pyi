# Made by `./dev docs` from the tables in src/ops/. Edit those, and not this file.

from collections.abc import Iterable
from typing import Literal, SupportsFloat

from numpy.typing import ArrayLike, DTypeLike

from ._devices import DeviceLike
from ._image import Image, ImageLike
from ._layouts import ChannelAxis
from ._pipelines import Table

__all__ = [
    "absolute",
    "add",
    "affine",
    "and_",
    "bottom_hat",
    "clamp",
    "closing",
    "colorize",
    "compare",
    "convert",
    "convolve",
    "crop",
    "difference_of_gaussians",
    "dilate",
    "dilate_labels",
    "distance",
    "divide",
    "divide_background",
    "erode",
    "erode_labels",
    "fill_holes",
    "filter_labels",
    "flip",
    "gaussian",
    "histogram",
    "invert",
    "label",
    "label_edges",
    "laplace",
    "log",
    "mask",
    "maxima",
    "maximum",
    "maximum_with",
    "mean",
    "measure",
    "median",
    "minimum",
    "minimum_with",
    "multiply",
    "not_",
    "opening",
    "or_",
    "overlay",
    "pad",
    "paint",
    "power",
    "project",
    "radial_reslice",
    "relabel",
    "remove_edge_labels",
    "rescale",
    "resize",
    "rotate",
    "slice",
    "sobel",
    "standard_deviation",
    "statistics",
    "subtract",
    "subtract_background",
    "threshold",
    "top_hat",
    "translate",
    "transpose",
    "variance",
    "voronoi",
    "voronoi_otsu",
    "watershed",
    "xor",
]

def gaussian(
    image: ImageLike,
    sigma: SupportsFloat | Iterable[SupportsFloat],
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Blur with a Gaussian."""

def difference_of_gaussians(
    image: ImageLike,
    sigma1: SupportsFloat | Iterable[SupportsFloat],
    sigma2: SupportsFloat | Iterable[SupportsFloat],
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Subtract one Gaussian blur from another, to bring out spots of a size."""

def subtract_background(
    image: ImageLike,
    sigma: SupportsFloat | Iterable[SupportsFloat],
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Subtract a Gaussian blur of the image."""

def divide_background(
    image: ImageLike,
    sigma: SupportsFloat | Iterable[SupportsFloat],
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Divide by a Gaussian blur of the image, to even out its lighting."""

def mean(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The mean of each pixel's neighbourhood."""

def variance(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The variance of each pixel's neighbourhood."""

def standard_deviation(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The standard deviation of each pixel's neighbourhood."""

def sobel(
    image: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The magnitude of the Sobel gradient, which is large at edges."""

def laplace(
    image: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The sum of the second differences along each axis."""

def convolve(
    image: ImageLike,
    kernel: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Convolve with an image of weights."""

def median(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The middle value of a window, which removes specks and keeps edges."""

def minimum(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The lowest value of a window."""

def maximum(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The highest value of a window."""

def opening(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """A minimum and then a maximum, which removes bright details."""

def closing(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """A maximum and then a minimum, which fills dark details."""

def top_hat(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The image less its opening: bright details without their background."""

def bottom_hat(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The image's closing less the image: dark details, made bright."""

def erode(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Shrinks a mask to the pixels whose whole window is foreground."""

def dilate(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Grows a mask to the pixels whose window has any foreground."""

def convert(
    image: ImageLike,
    format: str | None = None,
    matrix: Literal["bt601", "bt709", "bt2020"] | None = None,
    range: Literal["limited", "full"] | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Change the sample type or the pixel format."""

def rescale(
    image: ImageLike,
    min: SupportsFloat | None = None,
    max: SupportsFloat | None = None,
    percentile: ArrayLike | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Stretch a range of values over the whole range of the type."""

def clamp(
    image: ImageLike,
    min: SupportsFloat | None = None,
    max: SupportsFloat | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Keep values within limits."""

def power(
    image: ImageLike,
    exponent: SupportsFloat,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Raise each value to a power."""

def absolute(
    image: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Drop the sign of each value."""

def invert(
    image: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Make the negative."""

def log(
    image: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Take the natural logarithm."""

def add(
    image: ImageLike,
    with_: ImageLike,
    weights: ArrayLike | None = (1, 1),
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Add a number or an image."""

def subtract(
    image: ImageLike,
    with_: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Subtract a number or an image."""

def multiply(
    image: ImageLike,
    with_: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Multiply by a number or an image."""

def divide(
    image: ImageLike,
    with_: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Divide by a number or an image."""

def minimum_with(
    image: ImageLike,
    with_: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Take the lesser of each value and another."""

def maximum_with(
    image: ImageLike,
    with_: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Take the greater of each value and another."""

def mask(
    image: ImageLike,
    with_: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Keep the values where another image is not 0, and clear the rest."""

def compare(
    image: ImageLike,
    with_: ImageLike,
    is_: Literal[
        "greater",
        "less",
        "equal",
        "greater-or-equal",
        "less-or-equal",
        "not-equal",
        "greater_or_equal",
        "less_or_equal",
        "not_equal",
    ]
    | None = "greater",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Make a mask of where values are greater than, less than or equal to others."""

def statistics(
    image: ImageLike,
    percentiles: ArrayLike | None = None,
    *,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Table:
    """Tabulate the count, min, max, mean, std, variance and sum of the values."""

def histogram(
    image: ImageLike,
    bins: SupportsFloat | None = 256,
    min: SupportsFloat | None = None,
    max: SupportsFloat | None = None,
    *,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Table:
    """Tabulate how many samples have each value."""

def crop(
    image: ImageLike,
    size: SupportsFloat | Iterable[SupportsFloat] | None = None,
    origin: SupportsFloat | Iterable[SupportsFloat] | None = 0,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Cut out a box."""

def pad(
    image: ImageLike,
    size: SupportsFloat | Iterable[SupportsFloat] | None = None,
    origin: SupportsFloat | Iterable[SupportsFloat] | None = 0,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Put the image on a larger canvas of zeros."""

def flip(
    image: ImageLike,
    axis: Literal["x", "y", "z"] | int | None = "x",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Reverse one axis."""

def transpose(
    image: ImageLike,
    axes: Literal["xy", "xz", "yz"] | None = "xy",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Exchange two axes."""

def slice(
    image: ImageLike,
    index: SupportsFloat,
    axis: Literal["x", "y", "z"] | int | None = "z",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Take one plane of a stack."""

def resize(
    image: ImageLike,
    width: SupportsFloat | None = None,
    height: SupportsFloat | None = None,
    depth: SupportsFloat | None = None,
    factor: SupportsFloat | Iterable[SupportsFloat] | None = None,
    interpolation: Literal["nearest", "linear"] | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Change the number of pixels."""

def rotate(
    image: ImageLike,
    degrees: SupportsFloat,
    interpolation: Literal["nearest", "linear"] | None = None,
    canvas: Literal["same", "fit"] | None = "fit",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Turn each slice about its middle."""

def translate(
    image: ImageLike,
    offset: SupportsFloat | Iterable[SupportsFloat],
    interpolation: Literal["nearest", "linear"] | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Shift the image."""

def affine(
    image: ImageLike,
    matrix: ArrayLike,
    interpolation: Literal["nearest", "linear"] | None = None,
    canvas: Literal["same", "fit"] | None = "same",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Transform the image by a matrix."""

def radial_reslice(
    image: ImageLike,
    angles: SupportsFloat | None = 360,
    interpolation: Literal["nearest", "linear"] | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Cut a stack along rays from its middle."""

def project(
    image: ImageLike,
    method: Literal["max", "min", "mean", "sum"] | None = "max",
    axis: Literal["x", "y", "z"] | int | None = "z",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Reduce one axis to its maximum, minimum, mean or sum."""

def threshold(
    image: ImageLike,
    value: SupportsFloat
    | Literal["otsu", "yen", "triangle", "li", "isodata", "mean"]
    | None = None,
    method: Literal["otsu", "yen", "triangle", "li", "isodata", "mean"] | None = "otsu",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Make a mask of the values above a threshold."""

def and_(
    image: ImageLike,
    with_: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Make a mask of what is in both of two masks."""

def or_(
    image: ImageLike,
    with_: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Make a mask of what is in either of two masks."""

def xor(
    image: ImageLike,
    with_: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Make a mask of what is in just one of two masks."""

def not_(
    image: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Make a mask of the background."""

def distance(
    image: ImageLike,
    spacing: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """The exact Euclidean distance to the nearest background pixel."""

def label(
    image: ImageLike,
    connectivity: Literal["box", "diamond"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Number the connected objects of a mask."""

def fill_holes(
    image: ImageLike,
    connectivity: Literal["box", "diamond"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Fill the background that a mask encloses."""

def maxima(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Make a mask of the local maxima."""

def voronoi_otsu(
    image: ImageLike,
    spot_sigma: SupportsFloat | Iterable[SupportsFloat] | None = 2,
    outline_sigma: SupportsFloat | Iterable[SupportsFloat] | None = 2,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Label bright objects, and part those that touch."""

def dilate_labels(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    mask: ImageLike | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Grow labels into the background, without merging them."""

def voronoi(
    image: ImageLike,
    mask: ImageLike | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Grow labels until they fill the image, or a mask."""

def watershed(
    image: ImageLike,
    seeds: ImageLike,
    mask: ImageLike | None = None,
    connectivity: Literal["box", "diamond"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Flood an image from seeds, lowest values first."""

def measure(
    image: ImageLike,
    intensity: ImageLike | None = None,
    *,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Table:
    """A table with a row for each label: its size, place and intensity."""

def paint(
    image: ImageLike,
    column: Literal[
        "label",
        "area",
        "centroid_x",
        "centroid_y",
        "centroid_z",
        "min_x",
        "min_y",
        "min_z",
        "max_x",
        "max_y",
        "max_z",
        "intensity_mean",
        "intensity_min",
        "intensity_max",
        "intensity_sum",
        "intensity_std",
    ]
    | None = "area",
    intensity: ImageLike | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Fill each label with one of its measurements."""

def remove_edge_labels(
    image: ImageLike,
    axes: Literal["xyz", "xy"] | None = "xyz",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Remove the labels that touch the image's edge."""

def filter_labels(
    image: ImageLike,
    min_size: SupportsFloat | None = 0,
    max_size: SupportsFloat | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Keep the labels whose size is within a range."""

def relabel(
    image: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Close the gaps between the labels' numbers."""

def label_edges(
    image: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Keep each label's outline."""

def erode_labels(
    image: ImageLike,
    radius: SupportsFloat | Iterable[SupportsFloat] | None = 1,
    shape: Literal["box", "sphere"] | None = "box",
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Shrink each label, away from the background and from other labels."""

def overlay(
    image: ImageLike,
    on: ImageLike | None = None,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Draw the labels' outlines on a picture, in colour."""

def colorize(
    image: ImageLike,
    *,
    type: DTypeLike | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Image:
    """Give each label a colour."""
