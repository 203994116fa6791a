# The packages, and the checks that they install and stay compatible. Sourced by ./dev.

PACKAGING=$PWD/build/packaging
# The wheel reads video with each of these, as well as with the release that this machine has.
WHEEL_FFMPEGS=(5 6 7 8 9)

want_for_install_tests() {
    want abigail-tools=abidiff dpkg-dev=dpkg-shlibdeps file=file man-db=man zsh=zsh fish=fish ||
        echo "Tests of installing that need abigail-tools, dpkg-dev, man, zsh or fish will skip."
}

# check_abi BUILD [--record]
check_abi() {
    need abigail-tools=abidiff python3=python3
    python3 tools/abi.py "${@:2}" include/pixlane tests/install "$1"/libpixlane{,-io}.so.0
}

dev_abi() {
    need_for_build
    cmake -S . -B build/abi -G Ninja --log-level=NOTICE -DCMAKE_BUILD_TYPE=Debug \
        -DPIXLANE_CUDA=OFF >/dev/null
    cmake --build build/abi --target pixlane-io
    check_abi build/abi "$@"
}

need_for_wheel() {
    local tools=('auditwheel>=6.3' build patchelf wheel)
    need_for_build
    need python3=python3 dpkg=dpkg-query
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    need "python3-dev=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.[h]"
    export PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=$PACKAGING/tools/bin:$PATH
    [ "$(cat "$PACKAGING/tools/installed" 2>/dev/null)" != "${tools[*]}" ] || return 0
    python3 -m venv "$PACKAGING/tools"
    "$PACKAGING/tools/bin/pip" install --quiet --no-compile "${tools[@]}"
    echo "${tools[*]}" >"$PACKAGING/tools/installed"
}

# Prints the prefixes of FFmpeg's releases, as a CMake list. They are only compiled against.
other_ffmpegs() {
    local release prefix
    for release in "${WHEEL_FFMPEGS[@]}"; do
        prefix=$PACKAGING/ffmpeg/$release
        if [ -f "$prefix/lib/libswscale.so" ] || { has micromamba &&
            micromamba create -qy -p "$prefix" -c conda-forge --no-deps "ffmpeg=$release" >&2; }; then
            printf '%s;' "$prefix"
        else
            echo "The wheel has no module for FFmpeg $release, which micromamba would fetch." >&2
        fi
    done
}

# make_sdist FOLDER: empties the folder first.
make_sdist() {
    rm -rf "$1"
    mkdir -p "$1"
    pyproject-build --sdist --outdir "$1" . &>"$PACKAGING/sdist.log" ||
        { cat "$PACKAGING/sdist.log" && stop "the source distribution cannot be made"; }
}

# make_wheel SOURCE FOLDER [PIP OPTION]...: builds it as a user's pip would, and adds its libraries.
make_wheel() {
    rm -rf "$PACKAGING/bare"
    pip wheel --quiet --no-deps --wheel-dir "$PACKAGING/bare" \
        --config-settings=cmake.define.PIXLANE_OTHER_FFMPEGS="$(other_ffmpegs)" "${@:3}" "$1"
    tools/repair_wheel.sh "$PACKAGING"/bare/*.whl "$2"
}

dev_package() {
    need_for_wheel
    need dpkg-dev=dpkg-shlibdeps file=file
    make_sdist build/dist
    echo "Building the wheel"
    make_wheel build/dist/*.tar.gz build/dist
    build_in "$PACKAGING/deb" -DCMAKE_INSTALL_PREFIX=/usr
    (cd "$PACKAGING/deb" && rm -f ./*.deb && cpack >/dev/null)
    mv "$PACKAGING"/deb/*.deb build/dist
    tests/install/wheel.sh build/dist
    ls -d "$PWD"/build/dist/*
}

# One quick compilation serves three checks: it is of the source distribution, which pip takes from
# a git repository, and its libraries have the debug information that libabigail reads.
dev_wheel-test() {
    local work
    need_for_wheel
    need git=git
    want ffmpeg=ffmpeg || true
    make_sdist "$PACKAGING/trial"
    work=$(mktemp -d)
    # shellcheck disable=SC2064 # the variable is gone by then
    trap "rm -rf '$work'" EXIT
    tar -xf "$PACKAGING"/trial/*.tar.gz -C "$work"
    mv "$work"/pixlane-* "$work/source"
    git -C "$work/source" init --quiet
    git -C "$work/source" add --all
    git -C "$work/source" -c user.name=test -c user.email=test commit --quiet --no-gpg-sign -m test
    make_wheel "git+file://$work/source" "$PACKAGING/trial" \
        --config-settings={build-dir="$work/build",cmake.build-type=Debug,install.strip=true} \
        --config-settings=cmake.define.PIXLANE_CUDA=OFF
    tests/install/wheel.sh "$PACKAGING/trial" "$PACKAGING"/bare/*.whl
    check_abi "$work/build"
}
