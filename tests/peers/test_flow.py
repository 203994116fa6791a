"""Steps between files. tifffile and Pillow write the inputs and read the outputs, and Python's own
parsers read the tables."""

import csv
import io
import json
import os
import signal
import struct
import subprocess
import time

import numpy as np
import pytest
import tifffile
from binding import BUILD
from PIL import Image
from scipy import ndimage

ENVIRONMENT = {"PIXLANE_DEVICE": "cpu", **os.environ}


@pytest.fixture
def hyperstack(tmp_path, rng):
    """In in.tif, with the axes TZCYX."""
    data = rng.integers(100, 4000, (2, 4, 3, 21, 35), np.uint16)
    about = {"axes": "TZCYX", "unit": "um", "spacing": 2.0}
    tifffile.imwrite(tmp_path / "in.tif", data, imagej=True, resolution=(4, 4), metadata=about)
    return data


@pytest.fixture
def run(pixlane):
    return lambda line, **options: pixlane("run", *line.split(), **options)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_the_summary_names_the_channel_and_lists_the_outputs(run, hyperstack):
    said = run("in.tif --channel 1 -o a.tif -o b.tif -o c.tif").stderr
    assert "(35x21x4 gray16le, channel 1 of 3) to a.tif, b.tif and c.tif: " in said


def test_slips_on_the_way_to_a_table_get_a_hint(run, hyperstack):
    def said(steps, status=0):
        return run(f"in.tif --channel 0 -f {steps} -o a.csv", status=status).stderr

    assert "-f measure" in said("label", 2)
    for name in ("c1", "input", "raw"):
        assert f"did you mean @{name}?" in said(f"add:1,as=raw -f measure:intensity={name}", 2)
    assert "./c1: cannot open it" in said("measure:intensity=./c1", 1)
    assert said("divide:16 -f measure").count("does not look like labels") == 1
    assert said("threshold:3900 -f measure").count("put 'label' first") == 1
    assert "warning" not in said("threshold:3900 -f label -f measure")
    assert "warning" not in said("threshold:3900 -f label -f add:1 -f subtract:1 -f measure")


def test_projecting_a_folder_of_slices_warns_once(run, hyperstack, tmp_path):
    (tmp_path / "slices").mkdir()
    for z in range(3):
        tifffile.imwrite(tmp_path / f"slices/{z}.tif", hyperstack[0, z, 0, z:])
    assert run("slices -f project -o %d.png").stderr.count("save them as one TIFF stack") == 1
    assert "warning" not in run("slices -f project:axis=y -o %d.png").stderr
    assert "warning" not in run("in.tif -f project -o flat.tif").stderr


def test_a_generous_least_memory_says_so_beside_jpeg_too(run, hyperstack):
    # On a GPU, so little memory is refused sooner, when the encoder is made.
    line = "in.tif --device cpu --channel 0 --memory 1K -f label -o"
    assert "K) to be sure" in run(f"{line} a.tif", status=1).stderr
    assert "K) to be sure" in run(f"{line} %d.jpg", status=1).stderr


def test_steps_run_on_each_channel_and_outputs_lie_between_them(run, tmp_path, hyperstack):
    said = run("in.tif -o a.tif -f maximum:1 -o b.tif -o c.tif -f project -o d.tif")
    assert "2 frames (35x21x4 gray16le, 3 channels)" in said.stderr
    largest = ndimage.maximum_filter(hyperstack, (1, 3, 1, 3, 3), mode="nearest")
    for name, expected in zip("abcd", (hyperstack, largest, largest, largest.max(1)), strict=True):
        assert np.array_equal(tifffile.imread(tmp_path / f"{name}.tif"), expected)


def test_per_slice_keeps_slices_apart_and_their_spacing(run, tmp_path, hyperstack):
    run("in.tif --per-slice -f maximum:1 -f subtract:with=@c0 -o out.tif")
    largest = ndimage.maximum_filter(hyperstack, (1, 1, 1, 3, 3), mode="nearest").astype(int)
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert np.array_equal(file.asarray(), np.maximum(largest - hyperstack[:, :, :1], 0))
        assert file.imagej_metadata["spacing"] == 2


def test_a_chosen_channel_keeps_its_number_and_sees_the_others(run, tmp_path, hyperstack):
    run("in.tif --channel 2 -o a{channel}.tif -f add:with=@c1 -o b{channel}.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "a2.tif"), hyperstack[:, :, 2])
    assert np.array_equal(tifffile.imread(tmp_path / "b2.tif"), hyperstack[:, :, 1:].sum(2))
    assert "no channel 3" in run("in.tif --channel 3 -o x.tif", status=2).stderr
    assert "no @c3" in run("in.tif -f add:@c3 -o x.tif", status=2).stderr
    assert not (tmp_path / "x.tif").exists()


def test_each_channel_gets_files_of_its_own(run, tmp_path, hyperstack):
    run("in.tif -f add:1 -o c{channel}.tif -o c{channel}_%d.png")
    for channel in range(3):
        expected = hyperstack[:, :, channel] + 1
        assert np.array_equal(tifffile.imread(tmp_path / f"c{channel}.tif"), expected)
        pictures = [np.asarray(Image.open(tmp_path / f"c{channel}_{n + 1}.png")) for n in range(8)]
        assert np.array_equal(pictures, expected.reshape(8, 21, 35))


def test_a_file_serves_each_channel_with_its_own_or_its_only(run, tmp_path, hyperstack):
    tifffile.imwrite(tmp_path / "all.tif", hyperstack[0], imagej=True, metadata={"axes": "ZCYX"})
    tifffile.imwrite(tmp_path / "in_flat.tif", hyperstack[1, 0, 0])
    run("in.tif --per-slice -f add:all.tif -f add:{name}_flat.tif -o out.tif")
    expected = hyperstack + hyperstack[0] + hyperstack[1, 0, 0]
    assert np.array_equal(tifffile.imread(tmp_path / "out.tif"), expected)
    assert "several frames" in run("in.tif -f add:in.tif -o x.tif", status=1).stderr


def test_a_table_says_whose_each_row_is(run, tmp_path, hyperstack):
    said = run("in.tif --per-slice -f statistics -o csv:- -o a.json -o {channel}.csv")
    rows = rows_of(said.stdout)
    assert list(rows[0])[-3:] == ["frame", "channel", "slice"]
    places = [(int(r["frame"]), int(r["channel"]), int(r["slice"])) for r in rows]
    assert places == list(np.ndindex(2, 3, 4))
    for row, (frame, channel, depth) in zip(rows, places, strict=True):
        assert float(row["mean"]) == pytest.approx(hyperstack[frame, depth, channel].mean(), 1e-12)
    as_json = json.loads((tmp_path / "a.json").read_text())
    assert as_json == [{name: float(cell) for name, cell in row.items()} for row in rows]
    of_one = [row for row in rows if row.pop("channel") == "1"]
    assert rows_of((tmp_path / "1.csv").read_text()) == of_one


def test_physical_sizes_say_their_unit(run, tmp_path):
    ones = np.ones((4, 4), np.uint8)
    tifffile.imwrite(tmp_path / "0.tif", ones)
    for name, (per_unit, unit) in enumerate([(2, "um"), (0.002, "nm"), (1, "=1+1")], 1):
        about = {"resolution": (per_unit, per_unit), "metadata": {"unit": unit}}
        tifffile.imwrite(tmp_path / f"{name}.tif", ones, imagej=True, **about)
    rows = rows_of(run("0.tif 1.tif 2.tif 3.tif -f measure -o csv:- -o a.json").stdout)
    sizes = [(row["physical_area"], row["unit"]) for row in rows]
    assert sizes == [("", ""), ("4", "um"), ("4000000", "nm"), ("16", "'=1+1")]
    as_json = json.loads((tmp_path / "a.json").read_text())
    assert [row["unit"] for row in as_json] == [None, "um", "nm", "=1+1"]
    assert "unit" not in run("0.tif -f measure -o csv:-").stdout


@pytest.mark.parametrize("memory", ["1G", "2M"])
@pytest.mark.parametrize(
    "narrowing",
    [
        "relabel:type=u8",
        "convert:type=u8",
        "convert:format=gray",
        "mask:with=@input,type=u8",
        "maximum:0,type=u8",
        "resize:factor=1,interpolation=nearest,type=u8",
        "translate:0,interpolation=nearest,type=u8",
        "statistics:type=u8 -o a.csv -f flip:x -f flip:x",
    ],
)
def test_labels_are_narrowed_only_if_they_fit(run, tmp_path, narrowing, memory):
    dots = np.zeros((1024, 1024), np.uint8)
    dots[::64, ::64] = 1
    tifffile.imwrite(tmp_path / "256.tif", dots)
    dots[0, 0] = 0
    tifffile.imwrite(tmp_path / "255.tif", dots)
    steps = f"--memory {memory} -f label -f {narrowing} -o out.tif"
    assert "there is a label 256, and u8 holds 0 to 255" in run(f"256.tif {steps}", status=1).stderr
    assert not (tmp_path / "out.tif").exists()
    run(f"255.tif {steps}")
    got = tifffile.imread(tmp_path / "out.tif")
    assert got.dtype == np.uint8
    assert np.array_equal(got, ndimage.label(dots)[0])


def test_only_the_labels_that_are_left_must_fit(run, tmp_path):
    dots = np.zeros((40, 40), np.uint8)
    dots[::2, ::2] = 1
    tifffile.imwrite(tmp_path / "in.tif", dots)
    tifffile.imwrite(tmp_path / "top.tif", (np.indices(dots.shape)[0] < 10).astype(np.uint8))
    run("in.tif -f label -f mask:top.tif,type=u8 -o a.tif")
    run("in.tif -f label -f rescale:type=u8 -o b.tif")
    assert tifffile.imread(tmp_path / "a.tif").max() == 100
    assert tifffile.imread(tmp_path / "b.tif").max() == 255


def write_folder(folder, rng):
    """a.tif, b.tif and c.tif, of three frames each."""
    folder.mkdir()
    data = {name: rng.integers(0, 200, (3, 40, 40), np.uint8) for name in "abc"}
    for name, frames in data.items():
        about = {"imagej": True, "metadata": {"axes": "TYX"}, "compression": "zlib"}
        tifffile.imwrite(folder / f"{name}.tif", frames, **about)
    return data


def damage_last_page(path):
    with tifffile.TiffFile(path) as file:
        offset = file.pages[-1].dataoffsets[-1]
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 20)


@pytest.mark.parametrize("bad", "abc")
@pytest.mark.parametrize("every", [1, 2])
def test_no_output_holds_a_part_of_a_damaged_file(run, tmp_path, rng, bad, every):
    data = write_folder(tmp_path / "in", rng)
    damage_last_page(tmp_path / "in" / f"{bad}.tif")
    images = "-o o/{name}.tif -o o/{name}_{channel}.y4m -o o/all.tif -o o/all{channel}.raw"
    tables = "-f statistics -o o/{name}.csv -o o/all.csv -o csv:-"
    said = run(f"in --every {every} {images} {tables}", status=1)
    good = [name for name in "abc" if name != bad]
    expected = {f"{name}{end}" for name in good for end in (".tif", "_0.y4m", ".csv")}
    assert set(os.listdir(tmp_path / "o")) == expected | {"all.csv"}
    assert f"o/all.tif was not written, since it would lack in/{bad}.tif" in said.stderr
    assert "o/all.csv has no rows for the 1 file of in that failed" in said.stderr
    sources = []
    for name in good:
        chosen = data[name]["abc".index(name) % every :: every]
        assert np.array_equal(tifffile.imread(tmp_path / "o" / f"{name}.tif"), chosen.squeeze())
        sources += [f"in/{name}.tif"] * len(chosen)
    assert [row["source"] for row in rows_of(said.stdout)] == sources
    assert (tmp_path / "o/all.csv").read_text() == said.stdout


def test_the_summary_counts_the_rows_that_a_failed_folder_kept(run, tmp_path, rng):
    write_folder(tmp_path / "in", rng)
    damage_last_page(tmp_path / "in/b.tif")
    said = run("in in/a.tif -f statistics -o csv:-", status=1)
    assert len(rows_of(said.stdout)) == 9 and " 9 rows" in said.stderr


@pytest.mark.parametrize("steps", ["", "-f add:0"])
def test_damage_in_a_stack_too_large_to_load_spares_the_other_files(run, tmp_path, steps):
    (tmp_path / "in").mkdir()
    for value, name in enumerate("abc"):
        stack = np.full((17, 1024, 1024), value, np.uint8)
        tifffile.imwrite(tmp_path / "in" / f"{name}.tif", stack, compression="zlib")
    damage_last_page(tmp_path / "in/b.tif")
    said = run(f"in --memory 8M {steps} -o o/{{name}}.tif", status=1)
    assert said.stderr.startswith("pixlane: in/b.tif: it is a damaged TIFF")
    assert sorted(os.listdir(tmp_path / "o")) == ["a.tif", "c.tif"]
    assert np.array_equal(tifffile.imread(tmp_path / "o/c.tif"), stack)


def test_a_file_that_does_not_suit_the_steps_or_an_output_spares_the_others(run, tmp_path, rng):
    data = write_folder(tmp_path / "in", rng)
    tifffile.imwrite(tmp_path / "in/b.tif", data["b"][:, :9], imagej=True, metadata={"axes": "TYX"})
    said = run("in -f crop:20x20 -o o/{name}.tif -o o/{frame}.jpg -f statistics -o a.csv", status=1)
    assert said.stderr.count("pixlane: in/b.tif: crop: ") == 1
    assert set(os.listdir(tmp_path / "o")) == {"a.tif", "c.tif", *(f"{n}.jpg" for n in "012678")}
    assert np.array_equal(tifffile.imread(tmp_path / "o/c.tif"), data["c"][:, :20, :20])
    assert [row["frame"] for row in rows_of((tmp_path / "a.csv").read_text())] == list("012678")

    for name, shape in zip("abc", [(9, 9), (2, 9, 9), (9, 9)], strict=True):
        tifffile.imwrite(tmp_path / "in" / f"{name}.tif", np.zeros(shape, np.uint8))
    assert "in/b.tif: there are 2 slices" in run("in -o p/{name}.png", status=1).stderr
    assert sorted(os.listdir(tmp_path / "p")) == ["a.png", "c.png"]


def test_a_file_name_in_a_cell_stays_text_and_names_its_file(pixlane, tmp_path):
    names = [
        "=1+1.png",
        "+a.png",
        "-a.png",
        "@a.png",
        "0012",
        "1.5",
        'a,"b".png',
        "a\nb.png",
        "é.png",
    ]
    for value, name in enumerate(names):
        Image.new("L", (3, 3), value).save(tmp_path / name, "PNG")
    said = pixlane("run", "-f", "statistics", "-o", "csv:-", "-o", "a.json", "--", *names)
    sources = [row["source"] for row in rows_of(said.stdout)]
    assert sources == [f"./{name}" for name in names[:6]] + names[6:]
    assert [row["source"] for row in json.loads((tmp_path / "a.json").read_text())] == names


def test_exif_follows_a_crop_and_keeps_nothing_of_what_was_cut(run, tmp_path):
    first = struct.pack("<HHHIII", 1, 0x8769, 4, 1, 26, 56)
    sides = struct.pack("<HHHIIHHIII", 2, 0xA002, 3, 1, 400, 0xA003, 3, 1, 40, 0)
    second = struct.pack("<HHHIIHHIII", 2, 0x201, 4, 1, 86, 0x202, 4, 1, 9, 0)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + first + sides + second + b"thumbnail"
    Image.new("RGB", (400, 40)).save(tmp_path / "in.jpg", exif=exif)
    run("in.jpg --metadata all -o same.jpg -f crop:300x20 -o out.jpg")
    assert exif in (tmp_path / "same.jpg").read_bytes()
    assert b"thumbnail" not in (tmp_path / "out.jpg").read_bytes()
    assert Image.open(tmp_path / "out.jpg").getexif().get_ifd(0x8769) == {0xA002: 300, 0xA003: 20}


def peak_kilobytes(words, folder):
    """A child's peak starts at its parent's size, so a small parent is put in between."""
    if not os.path.exists("/usr/bin/time"):
        pytest.skip("GNU time is missing")
    timed = ["/usr/bin/time", "-f", "%M", "-o", "peak", *words]
    subprocess.run(timed, cwd=folder, env={**ENVIRONMENT, "PIXLANE_DEVICE": "cpu"}, check=True)
    return int((folder / "peak").read_text())


def test_a_large_stack_goes_from_file_to_file(tmp_path, rng):
    data = np.tile(rng.integers(0, 4000, (8, 2, 512, 512), np.uint16), (16, 1, 1, 1))
    tifffile.imwrite(tmp_path / "in.tif", data, imagej=True, metadata={"axes": "ZCYX"})
    outputs = "-f add:1 -o a.tif -f add:1 -o b{channel}.tif -f add:1 -o c.raw -o c.tif"
    words = [BUILD / "pixlane", "run", "in.tif", "--memory", "8M", *outputs.split()]
    assert peak_kilobytes(words, tmp_path) * 1024 < data.nbytes / 2
    assert np.array_equal(tifffile.imread(tmp_path / "a.tif"), data + 1)
    assert np.array_equal(tifffile.imread(tmp_path / "b1.tif"), data[:, 1] + 2)
    assert np.array_equal(tifffile.imread(tmp_path / "c.tif"), data + 3)
    assert np.array_equal(np.fromfile(tmp_path / "c.raw", np.uint16), data.ravel() + 3)


def test_the_example_blurs_as_scipy_does(tmp_path, rng):
    data = rng.random((36, 500, 500), np.float32)
    tifffile.imwrite(tmp_path / "in.tif", data)
    subprocess.run(
        [BUILD / "big_blur", "in.tif", "out.tif"], cwd=tmp_path, env=ENVIRONMENT, check=True
    )
    expected = ndimage.gaussian_filter(data, 2, mode="nearest")
    assert np.abs(tifffile.imread(tmp_path / "out.tif") - expected).max() < 1e-5


def test_ctrl_c_stops_within_a_frame_and_leaves_nothing(tmp_path, rng):
    tifffile.imwrite(tmp_path / "in.tif", rng.random((64, 512, 512), np.float32))
    steps = ["-f", "median:4x4"] * 40
    words = [BUILD / "pixlane", "run", "in.tif", "--memory", "64M", *steps, "-o", "out.tif"]
    with subprocess.Popen(words, cwd=tmp_path, env=ENVIRONMENT, stderr=subprocess.PIPE) as child:
        while len(os.listdir(tmp_path)) == 1 and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        assert b"interrupted" in child.stderr.read()
    assert child.returncode == -signal.SIGINT
    assert os.listdir(tmp_path) == ["in.tif"]


def test_ops_describes_steps_that_run_takes(pixlane):
    operations = json.loads(pixlane("ops", "--json").stdout)
    listing = pixlane("ops").stdout
    for operation in operations:
        assert f"\n  {operation['name']} " in listing
        assert json.loads(pixlane("ops", operation["name"], "--json").stdout) == operation
        text = pixlane("ops", operation["name"]).stdout
        assert all(f"\n  {option['name']}=" in text for option in operation["options"])
        output = "a.csv" if operation["result"] == "table" else "a.tif"
        words = ["absent.tif", "--device", "cpu", "-f", operation["example"], "-o", output]
        said = pixlane("run", *words, status=1)
        assert "absent.tif" in said.stderr


@pytest.mark.parametrize(
    "steps",
    [
        "sobel -f convert:type=u8",
        "convert:type=u16",
        "convert:type=f32",
        "convert:format=rgba64le,type=u8",
        "convert:format=rgba64le,type=f32",
        "convert:format=rgba64le -f flip:type=u8 -f flip",
        "resize:factor=1,type=u16",
        "gaussian:0,type=f32",
        "project:mean",
        "statistics:type=u16 -o table.csv -f add:0",
    ],
)
def test_alpha_keeps_its_meaning_in_another_type(run, tmp_path, rng, steps):
    pixels = rng.integers(0, 256, (16, 16, 4), np.uint8)
    pixels[..., 3] = np.arange(256).reshape(16, 16)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    run(f"in.png -f {steps} -o out.tif")
    alpha = tifffile.imread(tmp_path / "out.tif")[..., 3]
    opaque = 1 if alpha.dtype == np.float32 else np.iinfo(alpha.dtype).max
    np.testing.assert_allclose(alpha / opaque, pixels[..., 3] / 255, atol=1e-6)


def test_a_display_range_holds_for_wide_colour(run, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.full((16, 16, 3), (4095, 2048, 0), np.uint16))
    run("in.tif -o whole.jpg --output-options display-range=0:4095 -o given.jpg")
    for name, expected in [("whole.jpg", (16, 8, 0)), ("given.jpg", (255, 128, 0))]:
        assert Image.open(tmp_path / name).getpixel((8, 8)) == pytest.approx(expected, abs=2)


def test_a_file_outside_its_folders_display_range_gets_one_warning(run, tmp_path, rng):
    (tmp_path / "in").mkdir()
    for name, low in zip("abcd", (100, 120, 3000, 5000), strict=True):
        tifffile.imwrite(tmp_path / f"in/{name}.tif", rng.integers(low, low + 99, (9, 9), "u2"))
    said = run("in -o {name}.jpg").stderr
    assert said.count("warning") == 1
    assert "in/c.tif has values from 30" in said
    for line in ["in --display-range 0:200", "in --frames 2", "in/a.tif in/c.tif"]:
        assert "warning" not in run(f"{line} -o {{name}}.jpg").stderr


def write_y4m(path, width, height, aspect):
    header = f"YUV4MPEG2 W{width} H{height} F25:1 Ip A{aspect} C420jpeg\n".encode()
    path.write_bytes(header + 2 * (b"FRAME\n" + b"\x80" * (width * height * 3 // 2)))


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("resize:width=768,height=576", "1:1"),
        ("resize:width=360", "16:15"),
        ("crop:size=100x300", "16:15"),
        ("rotate:90", "15:16"),
        ("transpose", "15:16"),
        ("gaussian:1", "16:15"),
    ],
)
def test_a_pixels_aspect_follows_the_steps(run, tmp_path, step, expected):
    write_y4m(tmp_path / "in.y4m", 720, 576, "16:15")
    run(f"in.y4m -o same.y4m -f {step} -o out.y4m")
    assert b" A16:15 " in (tmp_path / "same.y4m").read_bytes()[:80]
    assert f" A{expected} ".encode() in (tmp_path / "out.y4m").read_bytes()[:80]


def test_a_matrix_that_y4m_will_lose_gets_a_warning(run, tmp_path):
    write_y4m(tmp_path / "in.y4m", 1280, 720, "1:1")
    assert run("in.y4m -f resize:width=640 -o a.y4m").stderr.count("--matrix bt709") == 1
    assert "warning" not in run("in.y4m -o a.y4m -f resize:width=1920 -o b.y4m").stderr
    assert (
        "warning" not in run("in.y4m -f resize:width=640 -f convert:matrix=bt601 -o a.y4m").stderr
    )


def test_an_assumed_rate_is_stated_where_it_matters(run, hyperstack):
    assert "assumed 25 frames" in run("in.tif -o {time}.tif").stderr
    assert "assumed 25 frames" in run("in.tif --start 0.04 -o a.tif").stderr
    assert "25 frames a second were assumed" in run("in.tif --start 9 -o a.tif", status=1).stderr
    for line in ["in.tif -o a.tif", "in.tif --fps 2 -o {time}.tif"]:
        assert "25 frames" not in run(line).stderr


def test_labels_from_another_program_are_measured_in_the_images_units(run, tmp_path):
    about = {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um"}}
    tifffile.imwrite(tmp_path / "in.tif", np.ones((8, 8), np.uint16), **about)
    for name, value in [("labels.png", 3), ("mask.png", 255)]:
        Image.fromarray(np.full((8, 8), value, np.uint8)).save(tmp_path / name)
        done = run(f"in.tif -f measure:from={name},intensity=@input -o csv:-")
        (row,) = rows_of(done.stdout)
        assert (float(row["physical_area"]), row["unit"]) == (4, "um")
        assert ("the image is a mask" in done.stderr) == (value == 255)


def test_images_that_do_not_pair_up_get_a_fix_that_works(run, tmp_path, hyperstack):
    tifffile.imwrite(tmp_path / "flat.tif", hyperstack[0, 0, 0])
    assert "add --per-slice" in run("in.tif -f add:flat.tif -o x.tif", status=2).stderr
    assert "DIR/{name}.tif" in run("in.tif -f add:in.tif -o x.tif", status=1).stderr
    run("in.tif -o a/%04d.tif -o b/%04d.tif")
    run("a -f add:b/{name}.tif -o out.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "out.tif"), 2 * hyperstack)


@pytest.mark.parametrize("kind", ["i2", "u4", "i4", "f4"])
@pytest.mark.parametrize("colors", [(), (3,)], ids=["gray", "rgb"])
def test_wide_samples_are_stretched_as_numpy_would(run, tmp_path, rng, kind, colors):
    shape = (5, 131, *colors)
    if kind == "f4":
        data = rng.normal(0, 50, shape).astype(kind)
        data[0], data[1, 3], data[2, -1], data[3, 64] = np.nan, np.inf, -np.inf, -np.nan
    else:
        data = rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, kind)
    tifffile.imwrite(tmp_path / "in.tif", data, photometric="rgb" if colors else "minisblack")
    finite = data[np.isfinite(data)].astype(float)
    whole = np.iinfo(kind) if colors and kind != "f4" else None
    usual = (whole.min, whole.max) if whole else (finite.min(), finite.max())
    given = np.percentile(finite, (20, 70)).round()
    run(f"in.tif -o a.pnm --output-options display-range={given[0]}:{given[1]} -o b.pnm")
    for name, (low, high) in [("a.pnm", usual), ("b.pnm", given)]:
        got = np.frombuffer((tmp_path / name).read_bytes()[-2 * data.size :], ">u2")
        shown = np.nan_to_num((data.astype(float) - low) / (high - low)).clip(0, 1)
        assert np.array_equal(got, np.floor(shown * 65535 + 0.5 + 1e-9).ravel())


def test_no_library_is_loaded_from_the_current_folder(run, tmp_path):
    for name in ["c.so.6", "m.so.6", "jpeg.so.62", "jpeg.so.8", "png16.so.16", "avcodec.so.59"]:
        (tmp_path / f"lib{name}").write_text("not a library")
    (tmp_path / "in.mp4").write_bytes(b"\0\0\0\x18ftypisom" + bytes(64))
    run("test: -o a.jpg")
    assert "too short" not in run("in.mp4 -o a.jpg", status=1).stderr


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize(
    "step", ["resize:width=21", "gaussian:2", "mean:1", "rotate:30", "translate:0.5,type=f32"]
)
def test_hidden_colour_does_not_leak_into_edges(run, tmp_path, mode, step):
    logo = Image.new(mode, (64, 64), "#0000")
    logo.paste(Image.new(mode, (30, 30), "#c8c8c8"), (17, 17))
    logo.save(tmp_path / "in.png")
    run(f"in.png -f {step} -o out.tif")
    got = tifffile.imread(tmp_path / "out.tif")
    shows = got[..., -1] > 0
    assert len(np.unique(got[..., -1])) > 2
    assert np.allclose(got[shows, :-1], 200, rtol=1e-6)
    assert not np.isnan(got).any()


def test_transparency_is_resized_as_pillow_does_and_padding_is_not(run, tmp_path, rng):
    pixels = rng.integers(64, 256, (40, 60, 4), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    pixels.tofile(tmp_path / "in.raw")
    run("in.png -f resize:width=30 -o a.tif")
    run("in.raw --size 60x40 --format rgba -f resize:width=30 -o b.raw")

    def resized(array):
        return np.asarray(Image.fromarray(array).resize((30, 20), Image.BILINEAR), int)

    assert np.abs(tifffile.imread(tmp_path / "a.tif") - resized(pixels)).max() <= 3
    apart = np.dstack([resized(pixels[..., i]) for i in range(4)])
    assert np.abs(np.fromfile(tmp_path / "b.raw", np.uint8) - apart.ravel()).max() <= 1


@pytest.mark.parametrize("step", ["remove-edge-labels", "filter-labels", "relabel", "paint"])
def test_a_mask_that_is_taken_for_labels_gets_one_warning(run, hyperstack, step):
    start = "in.tif --channel 0 -f threshold:3900"
    assert run(f"{start} -f {step} -o a.tif").stderr.count(f"{step}: the image is a mask") == 1
    assert "warning" not in run(f"{start} -f label -f {step} -o a.tif").stderr


def test_gaps_that_mislead_the_triangle_method_get_a_warning(run, hyperstack):
    def said(steps):
        return run(f"in.tif --channel 0 -f {steps} -o a.tif").stderr

    assert said("divide:50 -f threshold:method=triangle").count("leave gaps") == 1
    assert "warning" not in said("divide:50 -f gaussian:1,type=f32 -f threshold:method=triangle")
    assert "warning" not in said("threshold:method=triangle") + said("divide:50 -f threshold")
