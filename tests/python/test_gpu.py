"""PyTorch and CuPy on a real GPU. Each test skips without its library or without CUDA."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pixlane
import pytest

# About a fifth of a second.
CYCLES = 400_000_000


class Torch:
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        self.from_dlpack = self.torch.from_dlpack
        self.address = self.torch.Tensor.data_ptr
        self.permute = self.torch.permute

    def upload(self, a):
        return self.torch.from_numpy(a).cuda()

    def download(self, tensor):
        return tensor.cpu().numpy()

    def side_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def delay(self):
        self.torch.cuda._sleep(CYCLES)

    def is_busy(self):
        return not self.torch.cuda.current_stream().query()


class CuPy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.from_dlpack = self.cupy.from_dlpack
        self.upload, self.download = self.cupy.asarray, self.cupy.asnumpy
        self.permute = self.cupy.transpose
        loop = f"for (long long end = clock64() + {CYCLES}; clock64() < end;);"
        self.spin = self.cupy.RawKernel(f'extern "C" __global__ void spin() {{ {loop} }}', "spin")

    def address(self, array):
        return array.data.ptr

    def side_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def delay(self):
        self.spin((1,), (1,), ())

    def is_busy(self):
        return not self.cupy.cuda.get_current_stream().done


@pytest.fixture(scope="module", params=[Torch, CuPy])
def library(request):
    if not any(info.backend == "cuda" for info in pixlane.devices()):
        pytest.skip("there is no CUDA device")
    return request.param()


class OnlyDLPack:
    """Hides the library, as if it were one that pixlane does not know."""

    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


def on_cpu(function, *arguments, **options):
    return np.asarray(function(*arguments, **options, device="cpu"))


def test_tensors_come_and_go_without_a_copy(library, rng):
    a = rng.random((8, 64, 96), np.float32)
    tensor = library.upload(a)
    for view in (tensor, tensor[2:, 8:, 16:80]):
        for given in (view, OnlyDLPack(view)):
            same = library.from_dlpack(pixlane.Image(given))
            assert library.address(same) == library.address(view) and (same == view).all()
    result = pixlane.gaussian(tensor, 2)
    first, second = library.from_dlpack(result), library.from_dlpack(result)
    assert result.device == "cuda:0" and library.address(first) == library.address(second)
    del result, second
    gc.collect()
    others = [pixlane.invert(tensor) for _ in range(3)]
    assert library.address(first) not in [
        library.address(library.from_dlpack(one)) for one in others
    ]
    np.testing.assert_array_equal(library.download(first), on_cpu(pixlane.gaussian, a, 2))


def test_a_call_takes_no_memory_but_its_result(library):
    tensor = library.upload(np.ones((1024, 1024), np.float32))
    device = pixlane.Device("cuda")
    result = pixlane.add(tensor, tensor, device=device)
    assert device.used_bytes == 4 << 20 and (result == 2).all()


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int16", "int64", "float16", "float64"])
def test_every_type_and_stride_equals_numpys(library, rng, dtype):
    a = rng.integers(0, 100, (6, 33, 50)).astype(dtype)
    tensor = library.upload(a)
    views = [(tensor[1:, ::2, 3:], a[1:, ::2, 3:]), (tensor[..., ::3], a[..., ::3])]
    views.append((library.permute(tensor, (2, 0, 1)), a.transpose(2, 0, 1)))
    if isinstance(library, CuPy):
        views += [(tensor[:, ::-1], a[:, ::-1]), (tensor[::-1, :, ::-1], a[::-1, :, ::-1])]
    for view, same in views:
        for axis in (None, 0, 2):
            result = pixlane.median(view, 1, channel_axis=axis)
            assert result.device == "cuda:0"
            expected = on_cpu(pixlane.median, same, 1, channel_axis=axis)
            ours = library.download(library.from_dlpack(result))
            np.testing.assert_array_equal(ours, expected, strict=True)


def test_a_delayed_producer_on_a_side_stream_is_awaited(library):
    tensor = library.upload(np.zeros((512, 512), np.uint8))
    tensor += 1
    library.delay()
    wrapped, result = pixlane.Image(tensor), pixlane.flip(tensor)
    lent = library.from_dlpack(result)
    pixlane.encode_jpeg(pixlane.invert(wrapped))

    def add_one_later(to):
        library.delay()
        to += 1
        assert library.is_busy()

    with library.side_stream():
        add_one_later(tensor)
        assert (pixlane.invert(tensor) == 253).all()
        add_one_later(tensor)
        assert pixlane.encode_jpeg(tensor) == pixlane.encode_jpeg(np.full((512, 512), 3, np.uint8))
        add_one_later(tensor)
        assert (pixlane.invert(wrapped) == 251).all()
        add_one_later(lent)
        assert (pixlane.invert(result) == 253).all()
        add_one_later(tensor)
        assert (pixlane.invert(OnlyDLPack(tensor)) == 250).all()


def test_a_delayed_consumer_reads_a_result_that_has_been_dropped(library):
    ones = library.upload(np.ones((512, 512), np.float32))
    copy = ones + library.from_dlpack(pixlane.add(ones, 1))
    pixlane.add(ones, 100)
    with library.side_stream():
        lent = library.from_dlpack(pixlane.add(ones, 1))
        library.delay()
        copy += lent
        del lent
        assert library.is_busy()
    overwriting = [pixlane.add(ones, 100) for _ in range(4)]
    pixlane._core.synchronize(overwriting[0]._parts[0].device._handle)
    assert (library.download(copy) == 5).all()


def test_a_temporary_tensor_lives_while_the_device_reads_it(library, rng):
    a = rng.random((2048, 2048), np.float32)
    tensor = library.upload(a)
    image = pixlane.Image(tensor * 1)
    scribbles = [tensor * 0 for _ in range(4)]
    np.testing.assert_array_equal(pixlane.flip(image), a[:, ::-1])
    assert len({library.address(each) for each in scribbles}) == 4


def test_jpeg_from_the_device_equals_the_cpus(library, rng):
    chw = rng.integers(0, 256, (3, 270, 480), np.uint8)
    tensor = library.upload(chw)
    expected = pixlane.encode_jpeg(chw, device="cpu")
    batch = [
        tensor,
        library.permute(tensor, (1, 2, 0)),
        library.upload(chw.transpose(1, 2, 0).copy()),
    ]
    batch.append(pixlane.flip(pixlane.flip(tensor, channel_axis=0)))
    assert pixlane.encode_jpeg(batch) == [expected] * 4
    assert pixlane.encode_jpeg(tensor, device="cpu") == expected
    nv12 = chw[0]
    assert pixlane.encode_jpeg(tensor[0], format="nv12") == pixlane.encode_jpeg(nv12, format="nv12")


def test_eight_threads_with_a_stream_each(library, rng):
    a = rng.integers(0, 200, (512, 512), np.uint8)

    def work(seed):
        with library.side_stream():
            tensor = library.upload(a)
            for i in range(40):
                offset = (seed + i) % 8
                blurred = library.from_dlpack(pixlane.median(tensor + offset, 1))
                assert pixlane.encode_jpeg(blurred + 1) == expected[offset]
                assert len(pixlane.measure(pixlane.label(blurred > 150))["label"]) == counts[offset]

    medians = [on_cpu(pixlane.median, a + offset, 1) for offset in range(8)]
    expected = pixlane.encode_jpeg([each + 1 for each in medians], device="cpu")
    counts = [on_cpu(pixlane.label, each > 150).max() for each in medians]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_video_stays_on_the_gpu_all_the_way_to_a_tensor(library, data):
    clip = data("video/dog_bt709.mp4")
    both = (pixlane.frames(clip, count=3, device=name) for name in ("cuda", "cpu"))
    for ours, on_host in zip(*both, strict=True):
        assert ours.device == "cuda:0"
        np.testing.assert_array_equal(library.download(library.from_dlpack(ours)), on_host)
        assert pixlane.encode_jpeg(ours) == pixlane.encode_jpeg(on_host, device="cpu")


def test_a_mask_selects_from_a_tensor(library, rng):
    a = rng.random((40, 64), np.float32)
    tensor = library.upload(a)
    chosen = tensor[library.from_dlpack(pixlane.threshold(tensor, 0.5))]
    np.testing.assert_array_equal(library.download(chosen), a[a > 0.5])


def test_tensors_that_torch_will_not_export_work_too(rng):
    torch = pytest.importorskip("torch")
    a = rng.integers(0, 100, (20, 32)).astype(np.float32)
    for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
        tensor = torch.from_numpy(a).to(device)
        for given in (tensor.clone().requires_grad_(), tensor.bfloat16(), torch._neg_view(-tensor)):
            result = pixlane.flip(given, device=tensor.device)
            assert torch.equal(torch.from_dlpack(result), tensor.flip(1))
        assert pixlane.add(tensor, tensor.max())[0, 0] == a[0, 0] + a.max()
