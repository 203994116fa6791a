"""The filter race runs, on small images, and would notice a wrong result."""

import json
import subprocess
import sys

import numpy as np
import pytest
from binding import ROOT

pytest.importorskip("cv2")


def test_every_case_is_timed_and_agrees(tmp_path):
    words = [ROOT / "bench/filter_peers.py", "--device", "cpu", "--shrink", "32", "--json", "times"]
    result = subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    times = json.loads((tmp_path / "times").read_text())
    assert all(row["cpu"] > 0 for row in times.values())
    assert list(times["gaussian-2"]) == ["cpu", "copy", "SciPy", "OpenCV"]


def test_the_race_with_opencv_fills_its_table():
    words = [ROOT / "bench/opencv_race.py", "--side", "64", "gaussian:0.5", "median:3"]
    result = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    blur, median = result.stdout.splitlines()[-2:]
    assert (blur.count("×"), median.count("×")) == (3, 1)


def test_the_range_of_radii_fills_its_table():
    words = [ROOT / "bench/radii.py", "cpu", "128"]
    result = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    rows = [line.split("|")[2:-1] for line in result.stdout.splitlines() if line[:4] == "| u8"]
    assert len(rows) == 9 and all(float(cell) > 0 for row in rows for cell in row)


def test_labels_may_differ_only_in_their_numbers(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    from filter_cases import CASES, agree

    case = next(case for case in CASES if case.name == "label")
    ours = np.array([[1, 1, 0, 2, 0, 3]])
    assert agree(case, ours, np.array([[7, 7, 0, 1, 0, 2]]))
    assert not agree(case, ours, np.array([[1, 1, 0, 2, 0, 2]]))
    assert not agree(case, ours, np.array([[1, 4, 0, 2, 0, 3]]))


def test_two_devices_tables_must_be_equal(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    from filter_cases import CASES, agree

    case = next(case for case in CASES if case.name == "measure-10")
    ours = {"label": np.array([1, 2]), "area": np.array([5, 6])}
    assert agree(case, ours, dict(ours))
    assert not agree(case, ours, ours | {"area": np.array([5, 7])})
    assert not agree(case, ours, {"label": ours["label"]})
