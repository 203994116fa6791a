#!/usr/bin/env bash
# check.sh BUILD: installs into a scratch prefix, and uses what is there as a user would.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
build=$(cd "$1" && pwd)
cmake --install "$build" --prefix "$work/prefix" >/dev/null
cd "$work"
libraries=$(dirname "$(find "$work/prefix" -name libpixlane.so)")
export PIXLANE_DEVICE=cpu PKG_CONFIG_PATH=$libraries/pkgconfig
prefix/bin/pixlane run test: -o expected.jpg --quiet

exported_symbols_are_those_listed() {
    nm -D --defined-only --format=posix "$libraries"/libpixlane{,-io}.so |
        awk 'NF > 1 { print $1 }' | LC_ALL=C sort | diff "$here/symbols.txt" -
}

the_core_needs_only_libc_and_libjpeg() {
    readelf -d "$libraries/libpixlane.so" >needed
    grep -q 'NEEDED.*libjpeg' needed
    ! grep NEEDED needed | grep -vE '\[(ld-linux|lib(c|m|dl|pthread|jpeg)\.so)'
}

pkg_config_finds_it() {
    # shellcheck disable=SC2046
    cc -std=c11 -Wall -Wextra -pedantic -Werror "$here/user.c" -o user \
        $(pkg-config --cflags --libs pixlane-io)
    LD_LIBRARY_PATH=$libraries ./user | cmp - expected.jpg
}

cmake_finds_it() {
    cmake -S "$here" -B user-build -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
    cmake --build user-build >/dev/null
    LD_LIBRARY_PATH=$libraries user-build/user | cmp - expected.jpg
}

# DeepStream programs are mostly C++.
every_header_compiles_by_itself_as_c_and_cxx() {
    local header
    for header in prefix/include/pixlane/*.h; do
        for language in c:c11 c++:c++11; do
            clang -x "${language%:*}" -std="${language#*:}" -Wall -Wextra -pedantic -Werror \
                -fsyntax-only -nostdinc++ -Qunused-arguments -Iprefix/include -I"$here/../nvbuf" \
                - <<<"#include <pixlane/${header##*/}>"
        done
    done
}

the_installed_command_finds_the_video_module() {
    prefix/bin/pixlane run "$build/tests/clips/tiny.mp4" -o - --quiet >installed.jpg
    "$build/pixlane" run "$build/tests/clips/tiny.mp4" -o - --quiet | cmp - installed.jpg
}

video=()
[ ! -f "$build/tests/clips/made" ] || video=(the_installed_command_finds_the_video_module)
for check in exported_symbols_are_those_listed the_core_needs_only_libc_and_libjpeg \
    every_header_compiles_by_itself_as_c_and_cxx pkg_config_finds_it cmake_finds_it "${video[@]}"; do
    echo "[ RUN      ] $check"
    "$check"
    echo "[       OK ] $check"
done
