"""pixlane.dask on worker processes, which listen on the loopback address alone."""

import dataclasses
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytest.importorskip("distributed")
pytest.importorskip("pandas")
pytest.importorskip("zarr")

import dask.array as da
import numpy as np
import pandas
import pixlane
import pixlane.dask
import zarr
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from pixlane.dask import _workers
from scipy import ndimage

PAGE = Path(__file__).parents[2] / "docs" / "dask.md"
PATIENCE = 300


def page_code():
    return re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def cells():
    random = np.random.default_rng(5)
    shape = (24, 90, 100)
    spots = ndimage.gaussian_filter((random.random(shape) < 0.0006) * 4e5, (1.5, 2.5, 2.5))
    return (spots + random.normal(300, 40, shape)).astype(np.uint16)


def assert_same_tables(got, expected):
    assert list(got) == list(expected)
    for name, column in expected.items():
        assert np.asarray(got[name]).tobytes() == column.tobytes(), name


def segment(module, image, on_the_way=lambda mask: mask):
    smooth = module.gaussian(image, 1, type="f32")
    labels = module.label(on_the_way(module.threshold(smooth)))
    return labels, module.measure(labels, intensity=smooth)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health check
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            local_directory=str(tmp_path_factory.mktemp("workers")),
        ) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def check_results(futures, cells):
    labels, table = (future.result(PATIENCE) for future in futures)
    expected_labels, expected_table = segment(pixlane, cells)
    assert len(expected_table["label"]) > 20
    assert_array_equal(labels, expected_labels, strict=True)
    assert_same_tables(table, expected_table)


def test_two_workers_equal_one_process(client, cells):
    futures = client.compute(segment(pixlane.dask, da.from_array(cells, (11, 40, 37))))
    check_results(futures, cells)
    counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(counts) == 2
    assert min(counts.values()) > 0


def test_a_worker_that_is_killed_in_mid_run_changes_nothing(client, cells, tmp_path):
    stopped, go_on = tmp_path / "stopped", tmp_path / "go on"

    def stop_at_one_chunk(mask, block_id):
        if block_id == (1, 1, 1) and not go_on.exists():
            (tmp_path / "new").write_text(str(os.getpid()))
            (tmp_path / "new").rename(stopped)
            time.sleep(PATIENCE)
        return mask

    def on_the_way(mask):
        return mask.map_blocks(stop_at_one_chunk, meta=mask._meta)

    processes = set(client.run(os.getpid).values())
    futures = client.compute(segment(pixlane.dask, da.from_array(cells, (10, 41, 36)), on_the_way))
    deadline = time.monotonic() + PATIENCE
    while not stopped.exists():
        assert time.monotonic() < deadline
        assert not any(future.done() for future in futures)
        time.sleep(0.02)
    victim = int(stopped.read_text())
    assert victim in processes
    held = client.run(lambda dask_worker: (os.getpid(), len(dask_worker.data)))
    assert dict(held.values())[victim] > 0
    go_on.touch()
    os.kill(victim, signal.SIGKILL)
    check_results(futures, cells)
    assert victim not in client.run(os.getpid).values()


def test_the_page_goes_from_a_store_to_a_store(cells, tmp_path):
    zarr.create_array(tmp_path / "cells.zarr", data=cells, chunks=(13, 48, 40))
    (tmp_path / "page.py").write_text(page_code()[0])
    subprocess.run([sys.executable, "page.py"], cwd=tmp_path, check=True, timeout=PATIENCE)
    mask = pixlane.threshold(pixlane.gaussian(cells, (1, 2, 2)))
    labels = pixlane.filter_labels(pixlane.label(mask), min_size=20)
    assert_array_equal(zarr.open_array(tmp_path / "labels.zarr")[...], labels, strict=True)
    table = pandas.DataFrame(pixlane.measure(labels, cells))
    assert len(table) > 20
    assert (tmp_path / "cells.csv").read_text() == table.to_csv(index=False)


def test_the_pages_voronoi_otsu_equals_the_step(cells):
    names = {"pxd": pixlane.dask}
    exec(page_code()[2], names)
    lazy = names["voronoi_otsu"](da.from_array(cells, (13, 48, 40)), 2, 1, reach=30)
    assert_array_equal(lazy.compute(), pixlane.voronoi_otsu(cells, 2, 1), strict=True)


def listing(*entries):
    cpu = pixlane.Device("cpu").info
    return [
        dataclasses.replace(cpu, id=id, backend=id.partition(":")[0], type=type, same_as=same_as)
        for id, type, same_as in [*entries, ("cpu", "cpu", ""), ("opencl:9", "cpu", "")]
    ]


@pytest.fixture
def three_gpus(monkeypatch, tmp_path):
    """Opening a device gives its name."""
    listed = listing(
        *((f"cuda:{i}", "discrete gpu", "") for i in range(3)),
        *((f"opencl:{i}", "discrete gpu", f"cuda:{i}") for i in range(3)),
        ("opencl:3", "discrete gpu", ""),  # as if CUDA_VISIBLE_DEVICES hid it from CUDA alone
        ("opencl:4", "integrated gpu", ""),
    )
    monkeypatch.setattr(_workers, "devices", lambda: listed)
    monkeypatch.setattr(_workers, "resolve", lambda name: name)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.delenv("PIXLANE_DEVICE", raising=False)


def opened_by_threads(count, device=None):
    together = threading.Barrier(count)

    def open_twice(_):
        first = _workers.choice_of(device).open()
        together.wait(PATIENCE)
        assert _workers.choice_of(device).open() == first
        return first

    with ThreadPoolExecutor(count) as pool:
        return sorted(pool.map(open_twice, range(count)), key=str)


def test_threads_take_each_gpu_in_turn(three_gpus):
    assert opened_by_threads(3) == ["cuda:0", "cuda:1", "cuda:2"]
    assert opened_by_threads(5) == ["cuda:0", "cuda:0", "cuda:1", "cuda:1", "cuda:2"]


def test_another_process_keeps_its_gpu_until_it_dies(three_gpus, tmp_path):
    code = "from pixlane.dask._workers import _take_seat as take; s = take(); print(s[0]); input()"
    with subprocess.Popen(
        [sys.executable, "-uc", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    ) as other:
        assert other.stdout.readline() == b"0\n"
        assert opened_by_threads(2) == ["cuda:1", "cuda:2"]
        other.kill()
    assert opened_by_threads(1) == ["cuda:0"]


def test_a_device_that_was_asked_for_is_not_replaced(three_gpus, monkeypatch):
    assert opened_by_threads(2, "cuda:2") == ["cuda:2", "cuda:2"]
    monkeypatch.setenv("PIXLANE_DEVICE", "cuda:1")
    assert opened_by_threads(2) == [None, None]


def test_a_host_with_one_gpu_or_none_chooses_as_usual(three_gpus, monkeypatch):
    for listed in (listing(), listing(("cuda:0", "discrete gpu", ""))):
        monkeypatch.setattr(_workers, "devices", listed.copy)
        assert opened_by_threads(2) == [None, None]


def test_a_gpu_that_cannot_be_opened_is_passed_over(three_gpus, monkeypatch):
    def refuse_one(name):
        if name == "cuda:1":
            raise pixlane.DeviceError("cuda:1 failed its self-test")
        return name

    monkeypatch.setattr(_workers, "resolve", refuse_one)
    with pytest.warns(RuntimeWarning, match="another device: cuda:1 failed"):
        assert opened_by_threads(3) == [None, "cuda:0", "cuda:2"]


def test_a_gpu_is_chosen_where_no_lock_can_be_made(three_gpus, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert set(opened_by_threads(2)) <= {"cuda:0", "cuda:1", "cuda:2"}
