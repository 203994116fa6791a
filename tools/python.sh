# The Python that has our peers and linters. Sourced by ./dev.

PYTHON_FOLDER=${PIXLANE_BUILD:-build}/python

# python_with MODULE...: prints the first Python that has them all, or fails.
python_with() {
    local python found='import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))'
    for python in ${PIXLANE_PYTHON:+"$PIXLANE_PYTHON"} "$PYTHON_FOLDER/bin/python" python3; do
        "$python" -c "$found" "$@" 2>/dev/null && echo "$python" && return
    done
    return 1
}

need_for_python_package() {
    need python3-dev='/usr/include/python3*/Python.h' libdlpack-dev=dlpack/dlpack.h
}

write_python_stubs() {
    local python
    want_python_peers
    python=$(python_with numpy) || stop "the stubs need a Python with NumPy"
    PYTHONPATH=build/package "$python" tools/python_stubs.py python/pixlane
}

install_python_peers() {
    local wanted=tests/peers/requirements.txt
    [ -z "${PIXLANE_PYTHON:-}" ] && ! cmp -s "$wanted" "$PYTHON_FOLDER/installed" || return 0
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || return
    echo "Installing $wanted in $PYTHON_FOLDER"
    python3 -m venv "$PYTHON_FOLDER" &&
        "$PYTHON_FOLDER/bin/pip" install --quiet --disable-pip-version-check --no-compile \
            --only-binary=:all: -r "$wanted" &&
        cp "$wanted" "$PYTHON_FOLDER/installed"
}

want_python_peers() {
    install_python_peers || echo "Without the packages in tests/peers/requirements.txt, what needs them will skip."
}

# run_python_tool MODULE [ARGUMENT]...
run_python_tool() {
    local python
    if python=$(python_with "$1"); then "$python" -m "$@"; else echo "skipped: $*"; fi
}

# race_python FILTER
race_python() {
    local python
    [[ python == *"$1"* ]] && python=$(python_with numpy) || return 0
    echo
    PYTHONPATH=build/package${PYTHONPATH:+:$PYTHONPATH} "$python" bench/python_race.py
}

# bundle_python FOLDER
bundle_python() {
    cp -rL build/package "$1/build"
    cp --parents README.md tests/conftest.py tests/python/*.py "$1"
    python3 -m pip download --quiet --disable-pip-version-check --only-binary=:all: \
        --python-version "$HOST_PYTHON" --platform "manylinux_2_28_$(uname -m)" \
        --platform "manylinux2014_$(uname -m)" -d "$1/$WHEELS" \
        "$(grep '^dask==' tests/peers/requirements.txt)" || echo "The bundle has no Dask."
}

format_python() {
    want_python_peers
    run_python_tool ruff check --quiet --fix-only .
    run_python_tool ruff format --quiet .
}

lint_python() {
    want_python_peers
    run_python_tool ruff check --quiet .
    run_python_tool ruff format --quiet --check .
    run_python_tool mypy --no-error-summary
}
