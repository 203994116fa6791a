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
