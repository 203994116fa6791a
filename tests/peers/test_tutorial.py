"""The commands of docs/cells.md, and whole workflows on every device, in tiles and whole."""

import csv
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from binding import BUILD, ROOT
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import io, measure, segmentation

PAGE = (ROOT / "docs/cells.md").read_text()
NUCLEI = "microscopy/bbbc022_three_channels.tif"
MAIZE = "microscopy/maize.tif"

# What draw_cells() draws, as (x, y). The last two whole nuclei touch.
WHOLE = [(40, 45), (110, 38), (250, 50), (60, 120), (150, 105), (45, 195), (265, 190)]
WHOLE += [(150, 180), (176, 184)]
CUT = [(180, 3), (316, 120)]
SPECK = (230, 120)
RADIUS = 14
PIXEL_SIZE = 0.5


def marker_of(index):
    return 400 + 100 * index


def draw_cells(path):
    """Nuclei, a marker with its own level round each, and a channel of noise."""
    y, x = np.mgrid[:240, :320]
    channels = np.full((3, *x.shape), 100.0)
    for index, (left, top) in enumerate(WHOLE + CUT):
        distance = np.hypot(x - left, y - top)
        inside = distance <= RADIUS
        channels[0][inside] = 1000 - 300 * (distance[inside] / RADIUS) ** 2
        channels[1][distance <= RADIUS + 2] = marker_of(index)
    channels[0][np.hypot(x - SPECK[0], y - SPECK[1]) <= 3] = 1200
    noisy = np.random.default_rng(1).poisson(channels).astype(np.uint16)
    resolution = (1 / PIXEL_SIZE,) * 2
    about = {"axes": "CYX", "unit": "um"}
    tifffile.imwrite(path, noisy, imagej=True, resolution=resolution, metadata=about)
    return path


def draw_stack(path):
    rng = np.random.default_rng(2)
    spots = (rng.random((24, 90, 110)) < 0.001) * 1e5
    stack = rng.poisson(100 + ndimage.gaussian_filter(spots, 2)).astype(np.uint16)
    tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "ZYX"})
    return path


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def outlined(path):
    """Where a grey picture has colour on it."""
    return np.ptp(io.imread(path), axis=-1) > 0


def follow_the_page(folder):
    """Runs the page's commands in a shell, as typed. Gives what each printed."""
    cells = tifffile.imread(folder / "cells.tif")
    (folder / "plate").mkdir()
    shutil.copy(folder / "cells.tif", folder / "plate/a.tif")
    with tifffile.TiffFile(folder / "cells.tif") as file:
        about = {"axes": "CYX", "unit": file.imagej_metadata.get("unit", "pixel")}
        form = {"imagej": True, "resolution": file.pages[0].resolution, "metadata": about}
    tifffile.imwrite(folder / "plate/b.tif", cells[..., ::-1], **form)

    path = f"{BUILD.resolve()}{os.pathsep}{os.environ['PATH']}"
    environment = {"PIXLANE_DEVICE": "cpu", **os.environ, "PATH": path}
    options = {"cwd": folder, "env": environment, "text": True, "timeout": 300}
    printed = []
    for command in re.findall(r"^    (\S.*)", PAGE.replace("\\\n", ""), re.MULTILINE):
        result = subprocess.run(command, shell=True, capture_output=True, check=False, **options)
        assert result.returncode == 0, f"{command}\n{result.stderr}"
        printed.append(result.stdout + result.stderr)
    return printed


def check_the_files(folder, printed, kept, plain):
    """What the page says of each file. Gives the rows of cells.csv."""
    cells = tifffile.imread(folder / "cells.tif")
    assert "CYX" in printed[0] and "u16" in printed[0]
    for channel in range(3):
        picture = io.imread(folder / f"channel{channel}.jpg")
        assert np.corrcoef(picture.ravel(), cells[channel].ravel())[0, 1] > 0.95
        assert picture.max() > 200
    colors = np.unique(io.imread(folder / "plain.png").reshape(-1, 3), axis=0)
    assert len(colors) - 1 == plain

    labels = tifffile.imread(folder / "labels.tif")
    assert labels.dtype == np.uint32
    assert_array_equal(np.unique(labels), np.arange(kept + 1))
    assert any(f" {kept} rows" in text for text in printed)
    rows = read_rows(folder / "cells.csv")
    properties = ["label", "area", "centroid", "intensity_mean"]
    regions = measure.regionprops_table(labels, cells[1], properties)
    for name in ["label", "area", "intensity_mean"]:
        assert_allclose(column(rows, name), regions[name], rtol=1e-12)
    assert_allclose(column(rows, "centroid_x"), regions["centroid-1"], rtol=1e-12)
    assert_allclose(column(rows, "centroid_y"), regions["centroid-0"], rtol=1e-12)
    outlines = segmentation.find_boundaries(labels, mode="inner")
    assert_array_equal(outlined(folder / "check.png"), outlines)
    assert_array_equal(tifffile.imread(folder / "areas.tif"), np.r_[0, regions["area"]][labels])

    plate = read_rows(folder / "plate.csv")
    assert [row.pop("source") for row in plate] == ["plate/a.tif"] * kept + ["plate/b.tif"] * kept
    assert plate[:kept] == rows
    assert_array_equal(outlined(folder / "checks/a.png"), outlines)
    assert (outlined(folder / "checks/b.png")[:, ::-1] & outlines).sum() > 0.95 * outlines.sum()
    assert (folder / "tiled.csv").read_bytes() == (folder / "cells.csv").read_bytes()
    return rows


def test_the_page_finds_the_nuclei_that_were_drawn(tmp_path):
    draw_cells(tmp_path / "cells.tif")
    printed = follow_the_page(tmp_path)
    # A plain threshold joins the pair, and counts the speck.
    rows = check_the_files(tmp_path, printed, kept=len(WHOLE), plain=len(WHOLE + CUT) - 1 + 1)
    found = np.c_[column(rows, "centroid_x"), column(rows, "centroid_y")]
    for index, centre in enumerate(WHOLE):
        distances = np.hypot(*(found - centre).T)
        row = rows[distances.argmin()]
        assert distances.min() < 1
        assert float(row["area"]) == pytest.approx(np.pi * RADIUS**2, rel=0.1)
        assert float(row["physical_area"]) == float(row["area"]) * PIXEL_SIZE**2
        assert float(row["intensity_mean"]) == pytest.approx(marker_of(index), rel=0.02)


def test_the_page_gives_its_own_counts_on_its_micrograph(tmp_path, data, pixlane):
    def stated(pattern):
        return int(re.search(pattern, PAGE)[1])

    shutil.copy(data(NUCLEI), tmp_path / "cells.tif")
    printed = follow_the_page(tmp_path)
    check_the_files(tmp_path, printed, stated(r"`(\d+) rows`"), stated(r"Here that gives (\d+)"))
    find = re.search(r"voronoi-otsu:\S+", PAGE)[0]
    pixlane("run", "cells.tif", "--channel", 0, "-f", find, "-o", "all.tif")
    assert tifffile.imread(tmp_path / "all.tif").max() == stated(r"it finds (\d+)")


def devices():
    listed = subprocess.check_output([BUILD / "pixlane", "devices", "--json"], timeout=300)
    return [device["id"] for device in json.loads(listed)["devices"]]


@pytest.fixture(params=devices())
def same_everywhere(request, pixlane, tmp_path):
    """Runs a workflow on one device, whole and in tiles, and expects the files that the CPU makes
    whole. Gives the folder of those."""

    def compare(source, workflow, memory):
        # So the limit cannot be met without tiles.
        assert memory < tifffile.imread(source).nbytes

        def files(name, *options):
            folder = tmp_path / name
            folder.mkdir()
            pixlane("run", source, *options, *workflow.split(), cwd=folder)
            return {path.name: path.read_bytes() for path in folder.iterdir()}

        expected = files("expected", "--device", "cpu")
        assert len(expected) == workflow.split().count("-o")
        for name, limit in [("whole", []), ("tiled", ["--memory", memory])]:
            got = files(name, "--device", request.param, *limit)
            assert [file for file in expected if got[file] != expected[file]] == [], name
        return tmp_path / "expected"

    return compare


@pytest.mark.parametrize(("name", "count"), [("drawn", len(WHOLE) + 1), ("bbbc022", 22)])
def test_counting_cells_gives_the_same_files(same_everywhere, tmp_path, data, name, count):
    source = draw_cells(tmp_path / "cells.tif") if name == "drawn" else data(NUCLEI)
    workflow = """--channel 0 -f voronoi-otsu:spot-sigma=5,outline-sigma=2 -f remove-edge-labels
        -o labels.tif -f measure:intensity=@c1 -o cells.csv -f overlay:on=@input -o check.png"""
    folder = same_everywhere(source, workflow, 400_000)
    assert len(read_rows(folder / "cells.csv")) == count


def check_blur_and_top_hat(source, folder, sigmas, window):
    image = tifffile.imread(source).astype(np.float64)
    blurred = tifffile.imread(folder / "blurred.tif")
    assert_allclose(blurred, ndimage.gaussian_filter(image, sigmas, mode="nearest"), atol=0.501)
    expected = ndimage.white_tophat(blurred, window, mode="nearest")
    assert_array_equal(tifffile.imread(folder / "flat.tif"), expected)
    return expected


@pytest.mark.parametrize(
    ("name", "sigmas", "window"),
    [(NUCLEI, (0, 2, 2), (1, 21, 21)), (MAIZE, 2, 21)],
    ids=["bbbc022", "maize"],
)
def test_filtering_a_micrograph_gives_the_same_files(same_everywhere, data, name, sigmas, window):
    workflow = "-f gaussian:2 -o blurred.tif -f top-hat:10 -o flat.tif"
    folder = same_everywhere(data(name), workflow, 256_000)
    check_blur_and_top_hat(data(name), folder, sigmas, window)


def test_filtering_and_projecting_a_stack_gives_the_same_files(same_everywhere, tmp_path):
    source = draw_stack(tmp_path / "stack.tif")
    workflow = "-f gaussian:2x2x1 -o blurred.tif -f top-hat:5x5x2 -o flat.tif -f project -o top.tif"
    folder = same_everywhere(source, workflow, 450_000)
    flat = check_blur_and_top_hat(source, folder, (1, 2, 2), (5, 11, 11))
    assert_array_equal(tifffile.imread(folder / "top.tif"), flat.max(axis=0))
