# What the scripts here share. Each runs in a scratch folder, outside the checkout.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
checkout=${here%/tests/install}
build=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PIXLANE_DEVICE=cpu build checkout
unset LD_LIBRARY_PATH PYTHONPATH

# check FUNCTION [PROGRAM]...: runs it if those are installed, and reports in cmocka's words.
check() {
    local program
    echo "[ RUN      ] $1"
    for program in "${@:2}"; do
        if ! command -v "$program" >/dev/null; then
            echo "[  SKIPPED ] $1"
            return
        fi
    done
    "$1"
    echo "[       OK ] $1"
}

# holds FILE TEXT...: fails, and shows the file, unless it has every text.
holds() {
    local text
    for text in "${@:2}"; do
        grep -qF -- "$text" "$1" || { echo "'$text' is not in:" && cat "$1" && return 1; }
    done
}

# lacks FILE PATTERN
lacks() {
    [ -f "$1" ] && ! grep -E -- "$2" "$1"
}

# exits STATUS COMMAND...: its messages go to the file `said`.
exits() {
    local status=0
    "${@:2}" &>said || status=$?
    [ "$status" = "$1" ] || { echo "status $status, not $1, from ${*:2}" && cat said && return 1; }
}
