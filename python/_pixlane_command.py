"""The `pixlane` script of a wheel. It lies outside the package, to start without loading NumPy."""

import os
import signal
import sys


def main() -> None:
    """Becomes the real command, so that signals and the exit status are that one's own."""
    # Python ignores these two, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    command = os.path.join(os.path.dirname(__file__), "pixlane", "bin", "pixlane")
    try:
        os.execv(command, ["pixlane", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"pixlane: cannot run {command}: {error.strerror}; install pixlane again")
