"""Our TIFFs in tifffile and ImageJ, and back."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from tiff_files import TYPES, as_hyperstack, assert_same, noise, path, read

__all__ = ["path"]  # fixtures
pytest.importorskip("imagecodecs")

IMAGEJ = Path("/usr/share/java/ij.jar")


@pytest.fixture
def imagej():
    if not IMAGEJ.exists() or not shutil.which("javac"):
        pytest.skip("ImageJ or a JDK is not installed")

    def run_peer(verb, folder):
        java = ["java", "-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-XX:+UseSerialGC"]
        program = [Path(__file__).with_name("ImageJPeer.java"), verb, folder]
        words = [*java, f"-Duser.home={folder.parent}", "-cp", IMAGEJ, *program]
        done = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=200, check=True)
        return done.stdout.splitlines()

    return run_peer


def write_calibrated(path, array, axes):
    sizes = {"PhysicalSizeX": 0.65, "PhysicalSizeY": 1 / 3, "PhysicalSizeZ": 2.5}
    tifffile.imwrite(
        path,
        array,
        ome=True,
        photometric="rgb" if "S" in axes else "minisblack",
        metadata={"axes": axes, "TimeIncrement": 90, **sizes},
    )


def stacks_of_each_form(rng):
    for dtype in TYPES:
        yield noise(rng, (2, 3, 4, 5, 6), dtype), "TZCYX"
    for axes in ("YX", "ZYX", "CYX", "TYX"):
        yield noise(rng, (3, 5, 6)[-len(axes) :]), axes
    yield noise(rng, (5, 6, 3), "uint8"), "YXS"
    yield noise(rng, (2, 4, 5, 6, 3), "uint8"), "TZYXS"


def test_tifffile_reads_ours(pixlane, path, tmp_path, rng):
    deep = [(noise(rng, (2, 5, 6, n), dtype), "ZYXS") for n in (3, 4) for dtype in TYPES]
    for array, axes in [*stacks_of_each_form(rng), *deep]:
        write_calibrated(path, array, axes)
        pixlane("run", path, "-o", "out.tif")
        with tifffile.TiffFile(tmp_path / "out.tif") as file:
            assert (file.series[0].axes, file.is_bigtiff) == (axes, False)
            np.testing.assert_array_equal(file.asarray(), array, strict=True)
            assert file.pages[0].resolution == pytest.approx((1 / 0.65, 3), rel=2e-7)
            about = file.imagej_metadata
            assert (about["unit"], about["spacing"]) == ("micron", 2.5)
            assert about.get("finterval") == (90 if "T" in axes else None)
            last = as_hyperstack(array, axes)[-1, -1, -1].squeeze()
            np.testing.assert_array_equal(file.pages[-1].asarray(), last)
        got = read(tmp_path / "out.tif")
        assert_same(got.pixels, array, axes)
        assert got.size == (0.65, 1 / 3, 2.5)


def test_imagej_reads_ours(pixlane, imagej, path, tmp_path, rng):
    expected = {}
    deep = [(noise(rng, (*sides, 5, 6, 3)), "TZYXS"[-len(sides) - 3 :]) for sides in [(), (2, 4)]]
    for number, (array, axes) in enumerate([*stacks_of_each_form(rng), *deep]):
        if array.dtype == "uint32":
            array[:] //= 2  # ImageJ takes them to be signed
        write_calibrated(path, array, axes)
        pixlane("run", path, "-o", f"out/{number}.tif")
        stack = as_hyperstack(array, axes)
        if "S" in axes and array.dtype == "uint16":
            stack = stack.swapaxes(2, 5)
        corners = stack[..., -1, -1, :] @ [1 << 16, 1 << 8, 1][-stack.shape[-1] :]
        expected[f"{number}.tif"] = (stack.shape[:5], corners.ravel())
    lines = imagej("look", tmp_path / "out")
    assert len(lines) == len(expected), lines
    for line in lines:
        name, sides, sizes, unit, corners = line.split(";")
        assert tuple(map(int, sides.split())) == expected[name][0], name
        assert list(map(float, sizes.split())) == pytest.approx([0.65, 1 / 3, 2.5], rel=2e-7)
        assert unit in ("micron", "microns")
        got = list(map(float, corners.split()))
        assert got == pytest.approx(expected[name][1], rel=1e-7, abs=1e-3), name


def test_we_read_imagejs_own(pixlane, imagej, tmp_path):
    (tmp_path / "in").mkdir()
    assert imagej("make", tmp_path / "in") == []
    got = read(tmp_path / "in/made.tif")
    pages = np.add.outer(np.arange(24) * 1000, np.arange(35)).astype("uint16")
    assert_same(got.pixels, pages.reshape(4, 3, 2, 5, 7), "TZCYX")
    assert (got.size, got.unit) == ((0.25, 0.5, 2), "micron")
    assert pixlane("info", "in/made.tif").stdout == (
        "in/made.tif: tiff, 7x5x3 gray16le, 2 channels, axes TZCYX, u16, "
        "pixel size 0.25x0.5x2 micron, 4 frames at 0.666667 fps (6.000 s)\n"
    )


def test_pipes_in_and_out(pixlane, path, tmp_path, rng):
    write_calibrated(path, noise(rng, (2, 3, 2, 90, 100)), "TZCYX")
    pixlane("run", path, "-o", "out.tif")
    piped = pixlane("run", "-", "-o", "tiff:-", "--quiet", input=path.read_bytes(), text=False)
    assert (piped.stdout, piped.stderr) == ((tmp_path / "out.tif").read_bytes(), b"")
    failed = pixlane("run", path, "-o", "tiff:-", env={"TMPDIR": "absent"}, status=1)
    assert "set TMPDIR" in failed.stderr


def test_a_folder_is_a_sequence(pixlane, tmp_path, rng):
    stacks = noise(rng, (3, 2, 4, 5, 6))
    (tmp_path / "in").mkdir()
    for number, stack in enumerate(stacks):
        write_calibrated(tmp_path / f"in/{number}.TIF", stack, "TZYX")
    pixlane("run", "in", "-o", "all.tif", "-o", "each/{name}.tif")
    assert_same(read(tmp_path / "all.tif").pixels, stacks.reshape(6, 4, 5, 6), "TZYX")
    for number, stack in enumerate(stacks):
        assert_same(read(tmp_path / f"each/{number}.tif").pixels, stack, "TZYX")
