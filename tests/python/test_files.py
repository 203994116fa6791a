"""imread(), imwrite() and frames(), against tifffile, Pillow and the command."""

import itertools
import os

import numpy as np
import PIL.Image
import pixlane
import pytest
import tifffile
from binding import BUILD


def test_a_hyperstack_comes_and_goes_with_its_calibration(tmp_path, rng):
    zcyx = rng.integers(0, 60000, (5, 2, 20, 30), np.uint16)
    facts = {"axes": "ZCYX", "spacing": 2.0, "unit": "um"}
    tifffile.imwrite(tmp_path / "in.tif", zcyx, imagej=True, resolution=(4, 2), metadata=facts)
    image = pixlane.imread(tmp_path / "in.tif")
    assert (image.channel_axis, image.pixel_size) == (0, (2, 0.5, 0.25))
    np.testing.assert_array_equal(image, zcyx.swapaxes(0, 1), strict=True)
    pixlane.imwrite(tmp_path / "out.tif", pixlane.flip(image, "z"))
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert (file.series[0].axes, file.imagej_metadata["spacing"]) == ("ZCYX", 2)
        np.testing.assert_array_equal(file.asarray(), zcyx[::-1])
    second = image.channel(1)
    assert second.pixel_size == image.pixel_size
    np.testing.assert_array_equal(second, zcyx[:, 1])


def test_time_points_are_never_dropped_silently(tmp_path, rng):
    series = rng.random((4, 20, 30), np.float32)
    path = tmp_path / "series.tif"
    pixlane.imwrite(path, iter(series))
    np.testing.assert_array_equal(tifffile.imread(path), series)
    np.testing.assert_array_equal(list(pixlane.frames(path, device="cpu")), series)
    with pytest.raises(ValueError, match="several frames; choose one with frame="):
        pixlane.imread(path)
    for index in range(4):
        np.testing.assert_array_equal(pixlane.imread(path, index), series[index])
    with pytest.raises(ValueError, match="no frame 4"):
        pixlane.imread(path, 4)


def test_pictures_equal_pillows(tmp_path, rng):
    rgb = rng.integers(0, 256, (20, 30, 3), np.uint8)
    for given in (rgb, rgb.transpose(2, 0, 1).copy()):
        pixlane.imwrite(tmp_path / "größe.png", given)
        np.testing.assert_array_equal(PIL.Image.open(tmp_path / "größe.png"), rgb)
    pixlane.imwrite(tmp_path / "a.jpg", pixlane.imread(tmp_path / "größe.png"), quality=70)
    assert (tmp_path / "a.jpg").read_bytes() == pixlane.encode_jpeg(rgb, 70)
    np.testing.assert_array_equal(
        pixlane.imread(tmp_path / "a.jpg"), PIL.Image.open(tmp_path / "a.jpg")
    )
    with pytest.raises(ValueError, match="ambiguous"):
        pixlane.imwrite(tmp_path / "a.tif", rgb)


def test_a_name_is_a_pattern_only_where_it_is_meant_as_one(tmp_path):
    a = np.zeros((8, 8), np.uint8)
    pixlane.imwrite(tmp_path / "my%20data {name}.png", a)
    pixlane.imwrite(tmp_path / "%02d.png", [a, a])
    pixlane.imwrite(tmp_path / "z%d.png", np.stack([a] * 3))
    names = ["01.png", "02.png", "my%20data {name}.png", "z1.png", "z2.png", "z3.png"]
    assert sorted(os.listdir(tmp_path)) == names


def test_ids_are_not_stretched_into_a_png(tmp_path):
    ids = np.arange(12).reshape(2, 6)
    with pytest.raises(ValueError, match="cannot hold int32"):
        pixlane.imwrite(tmp_path / "a.png", ids)
    pixlane.imwrite(tmp_path / "a.png", pixlane.Image(ids.astype(np.uint32), kind="labels"))
    np.testing.assert_array_equal(PIL.Image.open(tmp_path / "a.png"), ids)
    np.asarray(pixlane.imread(tmp_path / "a.png"))[0] = 5


def test_a_rate_and_the_frames_numbers_are_written(tmp_path):
    pixlane.imwrite(tmp_path / "a.y4m", [np.zeros((8, 8), np.uint8)] * 6, fps=30000 / 1001)
    with pixlane.frames(tmp_path / "a.y4m", every=2) as source:
        assert source.fps == 30000 / 1001
        pixlane.imwrite(tmp_path / "b.y4m", held := list(source))
    assert b" F15000:1001 " in (tmp_path / "b.y4m").read_bytes()
    pixlane.imwrite(tmp_path / "out/{frame}.png", held)
    assert sorted(os.listdir(tmp_path / "out")) == ["0.png", "2.png", "4.png"]


def test_reading_goes_on_after_a_damaged_file(tmp_path):
    pixlane.imwrite(tmp_path / "%d.png", [np.full((40, 40), i, np.uint8) for i in range(3)])
    (tmp_path / "2.png").write_bytes((tmp_path / "2.png").read_bytes()[:50])
    source = pixlane.frames(tmp_path, device="cpu")
    assert next(source)[0, 0] == 0
    with pytest.raises(pixlane.DataError, match="2.png"):
        next(source)
    assert [frame[0, 0] for frame in source] == [2]


def test_a_matrix_that_y4m_loses_is_explained_in_pythons_words(tmp_path):
    yuv = pixlane.convert(
        np.zeros((8, 8, 3), np.uint8), format="yuv420p", matrix="bt709", channel_axis=-1
    )
    with pytest.warns(RuntimeWarning, match=r"with matrix=bt709, .* convert\(\) with matrix=bt601"):
        pixlane.imwrite(tmp_path / "a.y4m", yuv)


def test_failures_name_the_file_and_leave_nothing(tmp_path):
    a = np.zeros((80, 80), np.uint8)
    with pytest.raises(FileNotFoundError, match="missing.tif"):
        pixlane.imread(tmp_path / "missing.tif")
    pixlane.imwrite(tmp_path / "a.tif", a)
    whole = (tmp_path / "a.tif").read_bytes()
    with pytest.raises(OSError, match="a.tif"):
        pixlane.imwrite(tmp_path / "a.tif", a + 1, overwrite=False)
    with pytest.raises(TypeError):
        pixlane.imwrite(tmp_path / "a.tif", [a + 1, None])
    with pytest.raises(ValueError, match="no frames"):
        pixlane.imwrite(tmp_path / "a.tif", [])
    assert os.listdir(tmp_path) == ["a.tif"] and (tmp_path / "a.tif").read_bytes() == whole
    (tmp_path / "cut.tif").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(pixlane.DataError, match="cut.tif"):
        pixlane.imread(tmp_path / "cut.tif")


def test_a_live_source_gives_frames_that_stay_as_they_were():
    source = pixlane.frames("test:", shape=(48, 64), every=2)
    held = [(frame, np.array(frame)) for frame in itertools.islice(source, 12)]
    source.close()
    assert [frame.number for frame, _ in held] == list(range(0, 24, 2))
    assert not np.array_equal(held[0][1], held[-1][1])
    for frame, copy in held:
        assert frame.shape == (48, 64, 3)
        np.testing.assert_array_equal(frame, copy)


def test_a_video_gives_the_commands_files(command, data, tmp_path):
    clip = data("video/dog_bt709.mp4")
    command("run", clip, "--start=0.5", "--frames=40", "-f", "resize:width=320", "-o", "%d.jpg")
    held = list(pixlane.frames(clip, start=0.5, count=40))
    assert len(held) == 40 and 0.5 <= held[0].time < held[1].time
    for number, frame in enumerate(held, 1):
        ours = pixlane.encode_jpeg(pixlane.resize(frame, width=320))
        assert ours == (tmp_path / f"{number}.jpg").read_bytes()
    on_host = next(pixlane.frames(clip, start=0.5, device="cpu"))
    np.testing.assert_array_equal(held[0], on_host)


def test_a_clip_is_read_and_written_again(command, tmp_path):
    clip = next(iter(sorted(BUILD.glob("tests/clips/*.mp4"))), None)
    if not clip:
        pytest.skip("the build has no clips")
    command("run", clip, "-o", "theirs%d.jpg", "--frames=3")
    pixlane.imwrite(tmp_path / "ours%d.jpg", pixlane.frames(clip, count=3))
    for number in "123":
        assert (tmp_path / f"ours{number}.jpg").read_bytes() == (
            tmp_path / f"theirs{number}.jpg"
        ).read_bytes()


def test_a_missing_camera_is_named():
    with pytest.raises(pixlane.Error, match="/dev/video987"):
        pixlane.frames(987)
