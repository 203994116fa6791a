"""Threads, Ctrl-C, forks, and the memory that devices keep."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pixlane
import pytest


def start(program, **options):
    words = [sys.executable, "-c", "import os, numpy as np, pixlane\n" + textwrap.dedent(program)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(words, text=True, **pipes, **options)


def output_of(program, **options):
    with start(program, **options) as process:
        try:
            out, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 0, errors
    return out + errors


@pytest.fixture(scope="module")
def with_memory():
    """The id of a device that has memory of its own: a GPU, or else OpenCL on the CPU."""
    ids = [info.id for info in pixlane.devices() if info.backend != "cpu"]
    return ids[0] if ids else pytest.skip("there is only the CPU")


def test_eight_threads_get_their_own_results(rng):
    arrays = [rng.random((100 + i % 3, 160), np.float32) for i in range(8)]

    def work(a):
        blurred = pixlane.gaussian(a, 2)
        file = pixlane.encode_jpeg(pixlane.rescale(blurred, type="u8"))
        return np.asarray(pixlane.label(pixlane.threshold(blurred))).tobytes(), file

    expected = [work(a) for a in arrays]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, arrays * 20)) == expected * 20


def test_memory_can_be_released_while_others_work():
    program = """
        import threading
        a = np.ones((8, 8), np.uint8)
        work = lambda: [pixlane.add(a, i % 200) for i in range(3000)]
        threads = [threading.Thread(target=work) for _ in range(4)]
        [each.start() for each in threads]
        while any(each.is_alive() for each in threads):
            pixlane.release_memory()
        print(work()[1][0, 0])
    """
    assert output_of(program, env={**os.environ, "PIXLANE_DEVICE": "cpu"}) == "2\n"


def test_the_gil_is_released(rng):
    """With this interval, the other thread runs only if the call lets it."""
    a = rng.random((1500, 1500), np.float32)
    pixlane.median(a[:50], 4)
    may_run, seen, is_working = threading.Event(), [], [False]
    other = threading.Thread(target=lambda: may_run.wait() and seen.append(is_working[0]))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        may_run.set()
        is_working[0] = True
        for _ in range(20):
            if not seen:
                pixlane.median(a, 4)
        is_working[0] = False
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert seen == [True]


@pytest.mark.parametrize(
    "endless",
    [
        "pixlane.median(big, (200, 200, 200), shape='sphere', device='cpu')",
        "next(pixlane.frames('-'))",
    ],
    ids=["hours of work", "a silent pipe"],
)
def test_ctrl_c_interrupts_a_call_and_the_next_one_works(endless):
    program = f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        big = np.random.default_rng(1).random((300, 600, 600), np.float32)
        pixlane.flip(big[0])
        threading.Timer(1, print, ["working"], dict(flush=True)).start()
        try:
            {endless}
        except KeyboardInterrupt:
            print("interrupted", pixlane.median(np.ones((9, 9)), 1)[4, 4])
    """
    with start(program) as process:
        try:
            assert process.stdout.readline() == "working\n"
            process.send_signal(signal.SIGINT)
            process.wait(timeout=60)
        finally:
            process.kill()
        assert process.stdout.read() == "interrupted 1.0\n", process.stderr.read()


FORK = """
    import sys, warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    a = np.arange(500_000, dtype=np.float32).reshape(500, 1000)
    def in_child(work):
        if os.fork() == 0:
            try:
                print(work())
            except pixlane.Error as error:
                print(error)
            sys.exit()
        assert os.wait()[1] == 0
"""


def test_the_cpu_works_after_a_fork():
    program = """
    before = pixlane.gaussian(a, 3)
    noise = np.random.default_rng(1).integers(0, 256, (1200, 1000), np.uint8)
    file = pixlane.encode_jpeg(noise, 100)
    in_child(lambda: pixlane.encode_jpeg(noise, 100) == file)
    in_child(lambda: (pixlane.gaussian(a, 3) == before).all() and pixlane.flip(before).shape)
    print((pixlane.gaussian(a, 3) == before).all())
    """
    assert (
        output_of(FORK + program, env={**os.environ, "PIXLANE_DEVICE": "cpu"})
        == "True\n(500, 1000)\nTrue\n"
    )


def test_after_a_fork_a_started_driver_is_refused_with_the_reason(with_memory):
    program = f"""
    in_child(lambda: pixlane.gaussian(a, 3, device="{with_memory}").shape)
    before = pixlane.gaussian(pixlane.Image(a).to("{with_memory}"), 3)
    on_host = np.asarray(before)
    in_child(lambda: pixlane.gaussian(a, 3, device="{with_memory}"))
    in_child(lambda: np.asarray(before))
    in_child(lambda: (pixlane.gaussian(a, 3, device="auto") == on_host).all())
    print((pixlane.flip(pixlane.flip(before)) == on_host).all())
    """
    lines = output_of(FORK + program).splitlines()
    assert lines[0] == "(500, 1000)"
    assert 'use multiprocessing\'s "spawn" method' in lines[1]
    assert "from before a fork" in lines[2]
    assert lines[3:5] == ["True", "True"]


def test_results_stay_on_the_device_and_its_memory_is_used_again(with_memory, rng):
    device = pixlane.Device(with_memory, memory_limit="64M")
    a = rng.random((2, 256, 256), np.float32)
    image = pixlane.Image(a, channel_axis=0).to(device)
    held = [pixlane.add(image, i) for i in range(3)]
    counts = []
    for i in range(10):
        result = pixlane.gaussian(pixlane.add(image, i % 2), 2)
        counts.append(pixlane._core.device_usage(device._handle)[2])
    assert counts[3] == counts[-1]
    assert result.device == with_memory and result.to("cpu").device == "cpu"
    np.testing.assert_array_equal(result, pixlane.gaussian(a + 1, 2, channel_axis=0, device="cpu"))
    np.testing.assert_array_equal(pixlane.flip(image, device="cpu"), a[..., ::-1])
    for i, each in enumerate(held):
        np.testing.assert_array_equal(each, a + i)
    del image, held, each, result
    device.release_memory()
    assert device.used_bytes == 0


def test_what_is_kept_between_calls_stays_within_a_quarter_of_the_limit(with_memory):
    device = pixlane.Device(with_memory, memory_limit="16M")
    for i in range(40):
        pixlane.add(np.zeros((256 + i, 512), np.float32), i, device=device)
        pixlane.Image(np.zeros((256 + i, 512), np.float32)).to(device)
        assert device.used_bytes <= 4 << 20
    pixlane.flip(np.zeros((1500, 1024), np.float32), device=device)
    assert device.used_bytes <= 4 << 20


def test_an_image_serves_another_opening_of_its_device(with_memory):
    array = np.arange(12, dtype=np.uint8).reshape(2, 6)
    image = pixlane.Image(array).to(pixlane.Device(with_memory))
    result = pixlane.add(image, image, device=pixlane.Device(with_memory, memory_limit="16M"))
    assert np.array_equal(result, 2 * array)


def test_many_calls_leak_nothing():
    program = """
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        a = np.ones((16, 16), np.uint8)
        for i in range(6000):
            if i == 1000:
                before = resident()
            pixlane.measure(np.from_dlpack(pixlane.add(a, i, type="u16")), a)
            pixlane.encode_jpeg([a, a])
        print(resident() - before)
    """
    assert int(output_of(program, env={**os.environ, "PIXLANE_DEVICE": "cpu"})) < 200_000


def test_devices_are_listed_and_can_be_passed():
    cpu = next(info for info in pixlane.devices() if info.id == "cpu")
    assert cpu.type == "cpu" and cpu.compute_units >= 1
    assert pixlane.invert(np.zeros((1, 1), np.uint8), device=cpu)[0, 0] == 255
    with pytest.raises(ValueError, match='such as "512M"'):
        pixlane.Device("cpu", memory_limit="lots")
