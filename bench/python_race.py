"""What a call from Python costs, and encode_jpeg() beside torchvision's.

Usage: python_race.py, with pixlane importable. Rows whose library or GPU is missing are left out.
"""

import importlib.util
import io
import itertools
import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pixlane
from numpy.typing import NDArray
from pixlane import _core
from pixlane._image import as_image
from pixlane._pipelines import Pipeline

ROUNDS = 15
ROTATED_FRAMES = 8


def race(*calls: Callable[[], object], repeats: int) -> list[float]:
    """Each call's median microseconds. They take turns, and the first round is a warm-up."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS + 1):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            own.append((time.perf_counter() - start) / repeats * 1e6)
    return [statistics.median(own[1:]) for own in times]


def report_cost(name: str, array: Any, device: str) -> None:
    """The C call is made bare, on images, a pipeline and an encoder that are ready."""
    opened = pixlane.Device(device)
    source = as_image(array)._parts[0]
    output = pixlane.gaussian(array, 1, device=opened)._parts[0]
    pipeline = Pipeline(opened, ("gaussian:1",))
    encoder = _core.create_encoder(opened._handle)
    handles = [source.handle]
    times = race(
        lambda: pixlane.gaussian(array, sigma=1, device=opened),
        lambda: _core.run_pipeline(pipeline.handle, source.handle, [], output.handle),
        lambda: pixlane.encode_jpeg(array, device=opened),
        lambda: _core.encode(encoder, handles, (90, 0, False, 0), b""),
        repeats=300,
    )
    for function, ours, bare in zip(
        ("gaussian", "encode_jpeg"), times[::2], times[1::2], strict=True
    ):
        print(f"{function:12} {name:22} {ours:9.1f} {bare:9.1f} {ours - bare:9.1f}")


def small_inputs(has_cuda: bool) -> Iterator[tuple[str, Any, str]]:
    array = np.zeros((16, 16), np.uint8)
    yield "NumPy, cpu", array, "cpu"
    if not has_cuda:
        return
    yield "NumPy, cuda", array, "cuda"
    yield "Image, cuda", pixlane.Image(array).to("cuda"), "cuda"
    if importlib.util.find_spec("torch"):
        yield "PyTorch, cuda", importlib.import_module("torch").from_numpy(array).cuda(), "cuda"
    if importlib.util.find_spec("cupy"):
        yield "CuPy, cuda", importlib.import_module("cupy").asarray(array), "cuda"


def mosaic(folder: Path) -> NDArray[np.uint8]:
    """The 4K frame of the JPEG race, as (3, y, x)."""
    photos = [np.asarray(pixlane.imread(folder / f"{i % 24 + 1}.png")) for i in range(25)]
    photos = [np.rot90(each) if each.shape[0] > each.shape[1] else each for each in photos]
    frame = np.vstack([np.hstack(photos[row * 5 : row * 5 + 5]) for row in range(5)])
    return frame[:2160, :3840].transpose(2, 0, 1).copy()


def check_alike(ours: bytes, theirs: bytes) -> None:
    pillow = importlib.import_module("PIL.Image")
    first, second = (pillow.open(io.BytesIO(each)) for each in (ours, theirs))
    difference = np.abs(np.asarray(first, int) - np.asarray(second)).mean()
    if [each[1:3] for each in first.layer] != [
        each[1:3] for each in second.layer
    ] or difference > 3:
        raise SystemExit(f"the files differ by {difference}: {first.layer}, {second.layer}")


def report_jpeg(name: str, frame: NDArray[np.uint8], batch: int) -> None:
    """torchvision writes 4:4:4, on the GPU, from where pinned memory gets a file soonest."""
    torch = importlib.import_module("torch")
    theirs = importlib.import_module("torchvision.io").encode_jpeg
    frames = [torch.from_numpy(frame).cuda() for _ in range(max(ROTATED_FRAMES, batch))]
    turns = itertools.cycle(frames if batch == 1 else [frames[:batch]])
    check_alike(
        pixlane.encode_jpeg(frames[0], 90, "444"), theirs(frames[0], 90).cpu().numpy().tobytes()
    )
    pinned = torch.empty((batch, frame.size), dtype=torch.uint8, pin_memory=True)

    def to_host() -> None:
        files = theirs(next(turns), 90)
        for row, file in enumerate(files if batch > 1 else [files]):
            pinned[row, : len(file)].copy_(file, non_blocking=True)
        torch.cuda.synchronize()

    ours, peer, alone = race(
        lambda: pixlane.encode_jpeg(next(turns), 90, "444"),
        to_host,
        lambda: (theirs(next(turns), 90), torch.cuda.synchronize()),
        repeats=max(16 // batch, 1),
    )
    columns = [f"{each / 1000:12.3f} {each / ours:6.2f}" for each in (peer, alone)]
    print(f"{name:24} {ours / 1000:9.3f}", *columns)


def main() -> None:
    has_cuda = any(info.backend == "cuda" for info in pixlane.devices())
    print(f"{'us, for 16x16':35} {'Python':>9} {'C':>9} {'added':>9}")
    for each in small_inputs(has_cuda):
        report_cost(*each)
    kodak = Path(os.environ.get("PIXLANE_DATA", "data"), "kodak")
    if not (has_cuda and kodak.exists() and importlib.util.find_spec("torchvision")):
        print("The race with torchvision needs it, CUDA and the Kodak photographs.")
        return
    frame = mosaic(kodak)
    print(f"\n{'ms, from a CUDA tensor':24}   pixlane  torchvision  ratio   on the GPU  ratio")
    report_jpeg("3840x2160", frame, 1)
    report_jpeg("1920x1080", frame[:, :1080, :1920].copy(), 1)
    report_jpeg("8 of 3840x2160", frame, 8)
    report_jpeg("64 of 256x256", frame[:, :256, :256].copy(), 64)


if __name__ == "__main__":
    main()
