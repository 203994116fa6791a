"""The Python in the README and in docs/python.md runs as it is written."""

import re

import numpy as np
import pytest
import tifffile
from binding import ROOT


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    pandas = pytest.importorskip("pandas")
    y, x = np.mgrid[:120, :160]
    spots = 1000 * np.exp(-((y % 40 - 20) ** 2 + (x % 40 - 20) ** 2) / 50)
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("nuclei.tif", spots.astype(np.uint16))
    tifffile.imwrite("cells.tif", np.uint16([spots, x]), imagej=True, metadata={"axes": "CYX"})
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S))
    exec(code, {})
    assert len(pandas.read_csv("cells.csv")) == 12
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*# (.*)", code)
