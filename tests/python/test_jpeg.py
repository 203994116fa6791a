"""encode_jpeg() against Pillow's libjpeg-turbo, and against the command."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pixlane
import pytest


def by_pillow(array, **options):
    file = io.BytesIO()
    PIL.Image.fromarray(np.ascontiguousarray(array)).save(
        file, "JPEG", **{"quality": 90, **options}
    )
    return file.getvalue()


@pytest.fixture
def rgb(rng):
    return rng.integers(0, 256, (45, 70, 3), np.uint8)


@pytest.mark.parametrize(
    "options",
    [{}, {"quality": 35}, {"subsampling": "4:4:4"}, {"subsampling": "4:2:2", "optimize": True}],
)
def test_the_bytes_are_libjpeg_turbos(rgb, options):
    assert pixlane.encode_jpeg(rgb, **options) == by_pillow(rgb, **options)


def test_every_arrangement_of_one_picture_gives_one_file(rgb):
    planar = rgb.transpose(2, 0, 1).copy()
    bgr = rgb[..., ::-1].copy()
    for same in (
        planar,
        rgb.transpose(2, 0, 1),
        planar.transpose(1, 2, 0),
        bgr[..., ::-1],
        np.asfortranarray(rgb),
        np.dstack([rgb, rgb[..., 0]]),
        np.dstack([rgb, rgb[..., 0]])[..., :3],
        pixlane.Image(planar, channel_axis=0),
        pixlane.flip(planar[..., ::-1], channel_axis=0),
    ):
        assert pixlane.encode_jpeg(same) == by_pillow(rgb)
    assert pixlane.encode_jpeg(bgr, format="bgr24") == by_pillow(rgb)
    for gray in (planar[0], planar[:1], rgb[..., :1]):
        assert pixlane.encode_jpeg(gray) == by_pillow(planar[0])


def test_a_mask_is_black_and_white(rgb):
    mask = rgb[..., 0] > 128
    assert pixlane.encode_jpeg(mask) == by_pillow(mask * np.uint8(255))


def test_a_list_gives_a_list(rgb):
    batch = [rgb, rgb[:9, :17], rgb[..., 1], rgb[::-1]]
    assert pixlane.encode_jpeg(batch, 75) == [by_pillow(each, quality=75) for each in batch]
    assert pixlane.encode_jpeg([rgb]) == [by_pillow(rgb)]
    assert pixlane.encode_jpeg([]) == []


def test_large_files_come_whole_to_several_threads(rng):
    noise = rng.integers(0, 256, (1200, 1000), np.uint8)
    batch = [noise, noise[:8], noise[:300]]
    expected = [by_pillow(each, quality=100) for each in batch]
    assert len(expected[0]) > 1 << 20
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: pixlane.encode_jpeg(batch, 100), range(9))) == [expected] * 9


def test_restart_markers_and_a_profile(rgb):
    ours = pixlane.encode_jpeg(rgb, restart=2, icc_profile=b"profile")
    assert ours == by_pillow(rgb, restart_marker_blocks=2, icc_profile=b"profile")


@pytest.mark.parametrize(
    ("name", "shapes", "dtype"),
    [
        ("yuv420p", [(32, 48), (16, 24), (16, 24)], np.uint8),
        ("yuvj422p", [(32, 48), (32, 24), (32, 24)], np.uint8),
        ("yuv444p", [(32, 48)] * 3, np.uint8),
        ("NV12", [(32, 48), (16, 24, 2)], np.uint8),
        ("p010le", [(32, 48), (16, 48)], np.uint16),
        ("uyvy422", [(32, 48, 2)], np.uint8),
    ],
)
def test_yuv_as_planes_or_in_one_array_equals_the_command(
    command, tmp_path, rng, name, shapes, dtype
):
    planes = tuple(rng.integers(0, np.iinfo(dtype).max, shape, dtype) for shape in shapes)
    raw = b"".join(plane.tobytes() for plane in planes)
    (tmp_path / "in.yuv").write_bytes(raw)
    command("run", "in.yuv", "--size=48x32", "--format", name, "--matrix=bt709", "-o", "out.jpg")
    expected = (tmp_path / "out.jpg").read_bytes()
    padded = tuple(np.repeat(plane, 2, axis=0)[::2] for plane in planes)
    rows = np.frombuffer(raw, dtype).reshape(-1, planes[0][0].size)
    for given in (planes, padded, tuple(map(np.asfortranarray, planes)), rows):
        assert pixlane.encode_jpeg(given, format=name, matrix="bt709") == expected
    assert pixlane.encode_jpeg(raw, format=name, shape=(32, 48), matrix="bt709") == expected
    flat = pixlane.Image(raw, format=name, shape=(32, 48), matrix="bt709")
    assert pixlane.encode_jpeg([flat, flat]) == [expected] * 2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda a: pixlane.encode_jpeg(a, 0), "quality is a whole number from 1 to 100, not 0"),
        (lambda a: pixlane.encode_jpeg(a, 0.9), "quality is a whole number"),
        (lambda a: pixlane.encode_jpeg(a, subsampling="411"), "'420' or 'gray', not '411'"),
        (lambda a: pixlane.encode_jpeg(a / 255), "float32; map it with rescale"),
        (lambda a: pixlane.encode_jpeg(np.stack([a] * 5)), "for a batch pass a list"),
        (lambda a: pixlane.encode_jpeg(np.stack([a[..., 0]] * 5)), "for a batch pass a list"),
        (lambda a: pixlane.encode_jpeg((a, a)), "needs format="),
        (lambda a: pixlane.encode_jpeg(a, format="nv21x"), "nv21"),
        (lambda a: pixlane.encode_jpeg(a[2:, :, 0], format="nv12"), "does not hold nv12"),
        (lambda a: pixlane.encode_jpeg((a[..., 0], a[:5, :, 0]), format="nv12"), r"\(23, 70\)"),
        (lambda a: pixlane.encode_jpeg((a, a), format="yuv420p"), "3 planes, and 2 were given"),
        (lambda a: pixlane.encode_jpeg(a[..., 0], format="p010"), "uint16, not uint8"),
        (lambda a: pixlane.encode_jpeg(a, format="bgra"), r"bgra is \(y, x, 4\), not"),
        (lambda a: pixlane.encode_jpeg(a.T, format="bgr24"), r"is \(y, x, 3\), not"),
        (lambda a: pixlane.encode_jpeg(a, format="yuv444p"), r"is \(3, y, x\), not"),
        (lambda a: pixlane.encode_jpeg(a.tobytes(), format="nv12"), r"give shape="),
        (lambda a: pixlane.encode_jpeg(np.zeros((1, 70000), np.uint8)), "65,?500"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(rgb, call, words):
    with pytest.raises(ValueError, match=words):
        call(rgb)
