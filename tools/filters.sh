# The filter race and the tests against Python peers, in the benchmarks, the bundle and on a GPU.
# Sourced by ./dev.

WHEELS=build/wheels
# That of Ubuntu 24.04.
HOST_PYTHON=${PIXLANE_HOST_PYTHON:-3.12}

# race_filters FILTER [DEVICE]...: without the peers, pixlane alone.
race_filters() {
    local python device devices=()
    for device in "${@:2}"; do
        devices+=(--device "$device")
    done
    if python=$(python_with numpy scipy cv2); then
        "$python" bench/filter_peers.py "${devices[@]}" -- "$1"
    elif [ -z "$1" ]; then
        build/pixlane bench filters "${devices[@]:0:2}"
    fi
}

# race_opencv FILTER
race_opencv() {
    local python
    [[ opencv == *"$1"* ]] && python=$(python_with numpy scipy cv2) || return 0
    echo
    "$python" bench/opencv_race.py
}

# race_radii FILTER DEVICE
race_radii() {
    local python
    [[ radii == *"$1"* ]] && python=$(python_with numpy) || return 0
    echo
    "$python" -u bench/radii.py "$2"
}

# race_big_stack FILTER DEVICE...
race_big_stack() {
    local python
    [[ big-stack == *"$1"* ]] && python=$(python_with numpy scipy tifffile) || return 0
    echo
    "$python" bench/big_stack.py build/pixlane "${@:2}"
}

# A bundle's wheels are only unpacked, beside the host's own NumPy, SciPy and CuPy.
unpack_wheels() {
    local wheel
    for wheel in "$WHEELS"/*.whl; do
        [ ! -f CMakeLists.txt ] && [ -f "$wheel" ] && has python3 || return 0
        python3 -m zipfile -e "$wheel" build/site
    done
    export PYTHONPATH=$PWD/build/site${PYTHONPATH:+:$PYTHONPATH}
}

# gpu_race_filters FILTER DEVICE...: the CPU's race takes one core, so it runs meanwhile.
gpu_race_filters() {
    local status=0 on_cpu log=${logs:?}/filters-cpu
    race_filters "$1" cpu &>"$log" &
    on_cpu=$!
    echo
    race_filters "$@" || status=1
    race_radii "$1" "$2" || status=1
    wait "$on_cpu" || status=1
    echo
    cat "$log"
    race_big_stack "$1" "$2" cpu || status=1
    return "$status"
}

# bundle_filters FOLDER
bundle_filters() {
    local version
    version=$(sed -n 's/^pyclesperanto==//p' tests/peers/requirements.txt)
    cp --parents pyproject.toml docs/*.{md,svg} bench/*.py tests/peers/{*.py,run.sh} \
        src/ops/rank/networks_interface.h build/big_blur "$1"
    python3 -m pip download --quiet --disable-pip-version-check --no-deps --only-binary=:all: \
        --python-version "$HOST_PYTHON" --platform "manylinux_2_28_$(uname -m)" -d "$1/$WHEELS" \
        pyclesperanto{,-opencl}=="$version" || echo "The bundle has no pyclesperanto."
}
