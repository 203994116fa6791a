"""CUDA memory in and out on the stand-in driver, whose device memory the host can read."""

import os

import pytest
from binding import BUILD
from test_processes import output_of

DRIVER = BUILD.resolve() / "tests/drivers/cuda"
TENSOR = '''
    import weakref
    class Tensor:
        """NumPy's capsule, said to be on the GPU."""
        def __init__(self, array):
            self.array, self.streams = array, []
            self.shape, self.dtype = array.shape, array.dtype
        def __dlpack_device__(self):
            return 2, 0
        def __dlpack__(self, stream=None):
            self.streams.append(stream)
            return self.array.__dlpack__()
        def astype(self, dtype):
            return Tensor(self.array.astype(dtype))
    a = np.random.default_rng(1).integers(0, 255, (3, 32, 48), np.uint8)
'''


def run_on_stand_in(program, **variables):
    if not DRIVER.exists():
        pytest.skip("the build has no stand-in driver")
    folders = ":".join(filter(None, [str(DRIVER), os.getenv("LD_LIBRARY_PATH")]))
    variables |= {"LD_LIBRARY_PATH": folders, "STAND_IN_CUDA": "name=Card,gb=1,owns=1"}
    return output_of(TENSOR + program, env={**os.environ, **variables}).splitlines()


def test_a_tensor_is_used_where_it_is_and_the_result_stays_there():
    program = """
    tensor = Tensor(a[:, 4:, 8:].copy())
    alive = weakref.ref(tensor.array)
    result = pixlane.median(tensor, 1, channel_axis=0)
    expected = pixlane.median(tensor.array, 1, channel_axis=0, device="cpu")
    print(result.device, result.__dlpack_device__(), tensor.streams, (result == expected).all())
    print(pixlane.encode_jpeg(result) == pixlane.encode_jpeg(expected, device="cpu"))
    print((np.from_dlpack(result, device="cpu") == expected).all())
    print((pixlane.flip(Tensor(a[0] / 2)) == a[0, :, ::-1] / 2).all())
    del tensor
    print(alive())
    try:
        pixlane.flip(Tensor(a.T), channel_axis=None)
    except ValueError as error:
        print("make it contiguous" in str(error))
    """
    assert run_on_stand_in(program) == ["cuda:0 (2, 0) [1] True", *["True"] * 3, "None", "True"]


def test_separate_channels_on_the_device_become_a_picture():
    program = """
    wide = pixlane.Image(a.astype(np.uint16) * 200, channel_axis=0)
    print((pixlane.convert(wide.to("cuda"), "gray") == pixlane.convert(wide, "gray")).all())
    """
    assert run_on_stand_in(program) == ["True"]


@pytest.mark.parametrize(
    "shared",
    ["image = pixlane.Image(Tensor(a))", "image = pixlane.flip(Tensor(a)); image.__dlpack__()"],
)
def test_an_image_that_others_can_write_is_read_only_after_the_device_has_finished(shared):
    program = f"""
    {shared}
    try:
        pixlane.flip(image)
    except pixlane.DeviceLostError:
        print("waited")
    """
    assert run_on_stand_in(program, STAND_IN_FAULT="cuCtxSynchronize=700") == ["waited"]


def test_lent_memory_is_used_again_only_after_the_device_has_finished():
    program = """
    for _ in range(3):
        pixlane.flip(Tensor(a))
    capsule = pixlane.flip(Tensor(a)).__dlpack__(stream=7)
    held = pixlane.flip(Tensor(a))
    print("no wait so far")
    del capsule
    try:
        pixlane.flip(Tensor(a))
    except pixlane.DeviceLostError as error:
        print(error)
    print(pixlane.flip(Tensor(a)).shape)
    """
    lines = run_on_stand_in(program, STAND_IN_FAULT="cuCtxSynchronize=700")
    assert lines[0] == "no wait so far"
    assert "700" in lines[1]
    assert lines[2] == "(3, 32, 48)"
