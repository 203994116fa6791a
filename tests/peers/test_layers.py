"""Includes point down the layers."""

import runpy

import pytest
from binding import ROOT

CHECKER = ROOT / "tools/check_layers.py"


def faults(root):
    return list(runpy.run_path(CHECKER)["faults"](root))


def test_the_tree_keeps_to_its_layers():
    if not (ROOT / "CMakeLists.txt").exists():
        pytest.skip("a bundle has no sources")
    assert faults(ROOT) == []


@pytest.mark.parametrize(
    ("path", "name", "header"),
    [
        ("src/device/queue.c", "image/image.h", "src/image/image.h"),
        ("src/graph/plan.c", "../ops/operation.h", "src/ops/operation.h"),
        ("src/ops/rank/box.c", "device/cuda/driver.h", "src/device/cuda/driver.h"),
        ("cli/run.c", "io/sink.h", "src/io/sink.h"),
    ],
)
def test_an_include_that_points_up_is_noticed(tmp_path, path, name, header):
    for file, text in ((path, f'#include "{name}"\n'), (header, "")):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text)
    [fault] = faults(tmp_path)
    assert fault.startswith(f"{path} includes {name}")
