"""Fixtures for the tests against peers, whose run() is in binding.py, and for the package's."""

import os
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from binding import BUILD, ROOT

# The package of this build, for the processes that tests start too.
sys.path.insert(0, str(BUILD.resolve() / "package"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")]))
os.environ.setdefault("PIXLANE_DEVICE", "cpu")


def pytest_addoption(parser):
    parser.addoption("--cmocka", action="store_true", help="report each test in cmocka's words")


class CmockaWords:
    """So that ./dev counts these tests with the others. One that starts and never ends failed."""

    def __init__(self, config):
        self.config = config
        self.outcomes = set()

    def say(self, words, name):
        terminal = self.config.pluginmanager.get_plugin("terminalreporter")
        terminal.write_line(f"[{words}] {name.removeprefix('tests/').replace(' ', '_')}")
        terminal.flush()

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report):
        """No dots between the lines."""
        if report.when == "call" or not report.passed:
            return report.outcome, "", ""
        return None

    def pytest_collectreport(self, report):
        if not report.passed:
            self.pytest_runtest_logstart(report.nodeid)
            self.outcomes.add(report.outcome)
            self.pytest_runtest_logfinish(report.nodeid)

    def pytest_runtest_logstart(self, nodeid):
        self.outcomes.clear()
        self.say(" RUN      ", nodeid)

    def pytest_runtest_logreport(self, report):
        self.outcomes.add(report.outcome)

    def pytest_runtest_logfinish(self, nodeid):
        if "failed" in self.outcomes:
            self.say("  FAILED  ", nodeid)
        else:
            self.say("  SKIPPED " if "skipped" in self.outcomes else "       OK ", nodeid)


def pytest_configure(config):
    if config.getoption("--cmocka"):
        config.pluginmanager.register(CmockaWords(config))


def pytest_sessionfinish(session):
    """A file that skips as a whole has not failed."""
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and skipped:
        session.exitstatus = pytest.ExitCode.OK


@pytest.fixture
def rng(request):
    """Random numbers, seeded by the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture(scope="session")
def effort():
    """effort(full) is `full`, or less where PIXLANE_TEST_EFFORT gives a percentage."""
    percent = int(os.environ.get("PIXLANE_TEST_EFFORT") or 100)
    return lambda full: max(1, full * percent // 100)


@pytest.fixture(scope="session")
def data():
    """data("microscopy/maize.tif") is that file in PIXLANE_DATA. Without it, the test skips."""

    def find(name):
        path = Path(os.environ.get("PIXLANE_DATA") or ROOT / "data", name).resolve()
        if not path.exists():
            pytest.skip(f"{path} is missing")
        return path

    return find


@pytest.fixture
def pixlane(tmp_path):
    """pixlane("run", …) runs the command in tmp_path, and checks that it ends with `status`."""

    def command(*arguments, status=0, **options):
        environment = {**os.environ, **options.pop("env", {})}
        defaults = {"cwd": tmp_path, "text": True, "capture_output": True, "timeout": 300}
        words = [BUILD / "pixlane", *map(str, arguments)]
        result = subprocess.run(words, env=environment, check=False, **{**defaults, **options})
        assert result.returncode == status, result.stderr
        return result

    return command


@pytest.fixture
def command(pixlane):
    """The same, for files in which `pixlane` is the package."""
    return pixlane


@pytest.fixture(scope="session")
def cle():
    """pyclesperanto, on any OpenCL device. Without one, the test skips."""
    module = pytest.importorskip("pyclesperanto")
    if not module.list_available_devices():
        pytest.skip("pyclesperanto has no device")
    module.select_device()
    return module
