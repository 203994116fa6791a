"""The manual's generated parts are current, and its links hold."""

import re
import subprocess
import sys

from binding import BUILD, ROOT


def check(page):
    words = [sys.executable, ROOT / "tools/operations_page.py", BUILD / "pixlane", page, "--check"]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_the_page_is_current():
    result = check(ROOT / "docs/operations.md")
    assert result.returncode == 0, result.stderr


def test_a_stale_page_is_noticed(tmp_path):
    page = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    (tmp_path / "page.md").write_text(page.replace("sigma", "width"), encoding="utf-8")
    assert "run ./dev docs" in check(tmp_path / "page.md").stderr


def check_chart(page):
    words = [
        sys.executable,
        ROOT / "tools/speed_chart.py",
        page,
        ROOT / "docs/speed.svg",
        "--check",
    ]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_the_chart_follows_the_benchmarks(tmp_path):
    result = check_chart(ROOT / "docs/benchmarks.md")
    assert result.returncode == 0, result.stderr
    page = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
    (tmp_path / "page.md").write_text(page.replace(" fps |", "0 fps |"), encoding="utf-8")
    assert "run ./dev docs" in check_chart(tmp_path / "page.md").stderr


BENCH_OUTPUT = """
cuda:0: A card, a driver; host: A processor, 16 cores
The peer is nvJPEG, or libjpeg-turbo for the CPU, at its best (threads).

| case                    |   pixlane |          peer |  ratio | bus alone | of bus | file kB |
|---|--:|--:|--:|--:|--:|--:|
| 4K latency, standard    |  0.100 ms |      0.250 ms |  2.50x |  0.050 ms |    50% |    2400 |
| 256x256                 | 24000 fps | 1200 fps (16) | 20.00x | 48000 fps |    50% |      20 |
| 4K UYVY, limited BT.709 |  1000 fps |               |        |  2000 fps |    50% |    2400 |

opencl:0: A card, a driver; host: A processor, 16 cores
The peer is pixlane on the same card through CUDA.

| case    | pixlane |  peer | ratio | bus alone | of bus | file kB |
|---|--:|--:|--:|--:|--:|--:|
| 256x256 |   1 fps | 2 fps | 0.50x |           |        |      20 |

case         size       cuda:0 opencl:0   CuPy   NPP clesperanto  copy  pixlane
gaussian-2   8192x8192   0.200    0.300 11.000 1.500     120.400 0.100  7.5x NPP
label-spiral 8192x8192   1.000    2.000      -     -           - 0.040  takes 3.00x label

case         size        cpu  SciPy  copy  pixlane
gaussian-2   2048x2048 8.000 99.000 1.000  12.4x SciPy
"""


def test_the_tables_take_their_figures_from_the_benchmarks_output(tmp_path):
    before = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
    page, output = tmp_path / "page.md", tmp_path / "output"
    page.write_text(before, encoding="utf-8")
    output.write_text(BENCH_OUTPUT)
    words = [sys.executable, ROOT / "tools/benchmark_tables.py", output, page]
    assert "not measured: `median-3`" in subprocess.check_output(words, text=True)
    lines = zip(before.split("\n"), page.read_text(encoding="utf-8").split("\n"), strict=True)
    assert [new.split(" | ", 1)[1] for old, new in lines if new != old] == [
        "0.100 ms | 0.250 ms | 2.50× | 50% |",
        "24,000 fps | 1,200 fps | 20× | 50% |",
        "1,000 fps | cannot convert | | 50% |",
        "`gaussian-2` | 0.200 | 11.0 | 1.50 | 120 | 0.100 | 7.5× |",
        "`label-spiral` | 1.00 | | | | 0.040 | |",
    ]
    assert "run ./dev docs" in check_chart(page).stderr


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    broken, count = [], 0
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if target.suffix != ".md" and not (ROOT / "CMakeLists.txt").exists():
                continue  # a bundle has no sources
            count += 1
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    assert count > 50
    assert broken == []
