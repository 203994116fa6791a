"""press_tab.py SHELL SHARE START...: types "pixlane START" and a tab into a shell on a terminal,
and prints what each line became. SHARE holds the installed completions."""

import os
import pty
import signal
import sys
from pathlib import Path

# Each makes Ctrl-T add the line being edited to the file `lines`, and clear it.
SETUPS = {
    "bash": """
        source "$SHARE/bash-completion/completions/pixlane"
        keep() { printf '%s\\n' "$READLINE_LINE" >>lines; READLINE_LINE=; }
        bind -x '"\\C-t": keep'""",
    "zsh": """
        fpath=($SHARE/zsh/site-functions $fpath)
        autoload compinit && compinit -u -D
        keep() { print -r -- $BUFFER >>lines; BUFFER= }
        zle -N keep && bindkey -e && bindkey '^T' keep""",
    "fish": """
        set fish_complete_path $SHARE/fish/vendor_completions.d
        bind \\ct 'commandline >>lines; commandline ""'""",
}
OPTIONS = {"bash": ["--norc"], "zsh": ["-f"], "fish": ["--no-config"]}
PATIENCE_SECONDS = 120


def main(shell: str, share: str, *starts: str) -> None:
    Path("lines").write_text("")
    Path("setup").write_text(SETUPS[shell] + "\necho ready-to-type\n")
    child, terminal = pty.fork()
    if child == 0:
        own = {"SHARE": share, "TERM": "dumb", "HOME": os.getcwd(), "INPUTRC": os.devnull}
        os.execvpe(shell, [shell, *OPTIONS[shell], "-i"], os.environ | own)
    signal.alarm(PATIENCE_SECONDS)
    os.write(terminal, b"source ./setup\n")
    shown = b""
    while b"ready-to-type" not in shown:
        shown += os.read(terminal, 4096)
    for count, start in enumerate(starts, 1):
        os.write(terminal, f"pixlane {start}\t\x14".encode())
        while Path("lines").read_text().count("\n") < count:
            os.read(terminal, 4096)
    os.kill(child, signal.SIGKILL)
    for line in Path("lines").read_text().splitlines():
        print(line.removeprefix("pixlane "))


if __name__ == "__main__":
    main(*sys.argv[1:])
