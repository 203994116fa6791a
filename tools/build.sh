# Configuring and building. Sourced by ./dev.

# build_in FOLDER [CMAKE OPTION]...
build_in() {
    local folder=$1 own
    shift
    read -ra own <<<"${PIXLANE_CMAKE_FLAGS:-}"
    cmake -S . -B "$folder" -G Ninja --log-level=NOTICE "$@" "${own[@]}" >/dev/null
    cmake --build "$folder"
}

dev_build() {
    need_for_build
    build_in build -DPIXLANE_TESTS=OFF
    ln -sf build/compile_commands.json .
}

build_with_tests() {
    need_for_tests
    need_for_python_package
    build_in build -DPIXLANE_TESTS=ON -DPIXLANE_PYTHON_PACKAGE=ON "$@"
    ln -sf build/compile_commands.json .
}

# build_sanitized FOLDER SANITIZERS [CMAKE OPTION]...
build_sanitized() {
    need_for_tests
    need "libclang-rt-dev=$(clang -print-resource-dir)/lib/*/libclang_rt.asan*"
    build_in "$1" -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug \
        -DCMAKE_C_FLAGS_DEBUG="-O1 -gline-tables-only" -DPIXLANE_TESTS=ON -DPIXLANE_USE_NVCC=OFF \
        -DPIXLANE_SANITIZE="$2" "${@:3}"
}

# cross_compile SYSTEM PREFIX: the core library's sources, which are not linked, so libjpeg's headers
# are all that it needs.
cross_compile() {
    local folder=build/cross/$2 headers=$PWD/build/cross/include
    mkdir -p "$headers"
    touch "$headers/empty.a"
    printf '#include <%s>\n' stdio.h jpeglib.h jerror.h | cc -M -xc - | grep -o '[^ ]*/j[a-z]*\.h' |
        xargs cp -ut "$headers"
    cmake -S . -B "$folder" -G Ninja --log-level=NOTICE -DCMAKE_SYSTEM_NAME="$1" \
        -DCMAKE_C_COMPILER="$2-gcc" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O1 \
        -DPIXLANE_WERROR=ON -DPIXLANE_CUDA=OFF -DPIXLANE_PNG=OFF -DPIXLANE_TIFF=OFF \
        -DJPEG_INCLUDE_DIR="$headers" -DJPEG_LIBRARY="$headers/empty.a" >/dev/null
    cmake --build "$folder" --target pixlane-objects pixlane-kernels pixlane-base
}

dev_cross() {
    need_for_build
    need gcc-aarch64-linux-gnu=aarch64-linux-gnu-gcc gcc-mingw-w64-x86-64=x86_64-w64-mingw32-gcc \
        libc6-dev-arm64-cross=/usr/aarch64-linux-gnu/include/stdio.h
    cross_compile Linux aarch64-linux-gnu
    cross_compile Windows x86_64-w64-mingw32
}

# nvJPEG, from the CUDA toolkit or else from NVIDIA's wheels.
build_with_peers() {
    if ! has /usr/local/cuda/include/nvjpeg.h && [ ! -d build/peers ]; then
        python3 -m pip --version &>/dev/null || apt_install python3-pip
        python3 -m pip install --quiet --target build/peers --no-deps 'nvidia-nvjpeg==13.0.*' \
            'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-crt==13.0.*'
    fi
    build_with_tests -DPIXLANE_PEERS="$PWD/build/peers"
}

# race_commands FILTER
race_commands() {
    local python
    python=$(python_with numpy PIL tifffile) || return 0
    echo
    "$python" bench/command_race.py build/pixlane "$1"
}

dev_bench() {
    if has nvidia-smi; then build_with_peers; else build_with_tests; fi
    build/jpeg-race "$@"
    race_video "${1:-}"
    race_gl "${1:-}"
    bench_serve "${1:-}"
    want_python_peers
    race_filters "${1:-}"
    race_opencv "${1:-}"
    race_python "${1:-}"
    want libjpeg-turbo-progs=cjpeg libvips-tools=vips || true
    race_commands "${1:-}"
}
