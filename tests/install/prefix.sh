#!/usr/bin/env bash
# prefix.sh BUILD: installs into a scratch prefix, moves that, and uses it as a user would.
# shellcheck source=tests/install/checks.sh
source "$(dirname "$0")/checks.sh"
cmake --install "$build" --prefix "$work/first" >/dev/null
mv first prefix
libraries=$(dirname "$(find "$work/prefix" -name libpixlane.so)")
clip=$build/tests/clips/tiny.mp4
export PKG_CONFIG_PATH=$libraries/pkgconfig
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

no_file_remembers_where_it_was_built_or_put() {
    readelf -d prefix/bin/pixlane "$libraries"/*.so >text
    find prefix -type f -exec grep -Ih '' {} + >>text
    lacks text "$work/first|$checkout/|$build/"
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
    local header language
    for header in prefix/include/pixlane/*.h; do
        for language in c:c11 c++:c++11 c++:c++20; do
            clang -x "${language%:*}" -std="${language#*:}" -Wall -Wextra -pedantic -Werror \
                -fsyntax-only -nostdinc++ -Qunused-arguments -Iprefix/include -I"$here/../nvbuf" \
                - <<<"#include <pixlane/${header##*/}>"
        done
        cc -x c -std=c11 -Wall -Wextra -pedantic -Werror -fsyntax-only -Iprefix/include \
            -I"$here/../nvbuf" - <<<"#include <pixlane/${header##*/}>"
    done
}

# A declaration outside extern "C" would ask for a mangled name.
cxx_links_with_every_function() {
    {
        (cd prefix/include && printf '#include <%s>\n' pixlane/*.h)
        echo 'void *functions[] = {' && sed 's/.*/(void *)&,/' "$here/symbols.txt"
        echo '}; int main() { return 0; }'
    } >all.cpp
    clang -c -nostdinc++ -fPIC -Iprefix/include -I"$here/../nvbuf" all.cpp
    cc all.o -L"$libraries" -lpixlane-io -lpixlane -o all
}

the_installed_command_finds_the_video_module() {
    prefix/bin/pixlane run "$clip" -o - --quiet >installed.jpg
    "$build/pixlane" run "$clip" -o - --quiet | cmp - installed.jpg
}

# Hides the machine's FFmpeg behind empty files, and has the command read a clip.
read_without_ffmpeg() {
    local number
    for number in {58..74}; do touch "hidden/libavformat.so.$number"; done
    exits 1 env LD_LIBRARY_PATH="$work/hidden" prefix/bin/pixlane run "$clip" -o null:
}

a_missing_or_other_ffmpeg_is_named() {
    mkdir hidden
    read_without_ffmpeg
    holds said "video needs the shared libraries of FFmpeg" "install the package ffmpeg"
    cc -shared -x c /dev/null -o hidden/libavformat.so.58
    read_without_ffmpeg
    holds said "the system has FFmpeg 4;" LD_LIBRARY_PATH
    lacks said "from source"
    mv hidden/libavformat.so.{58,73}
    read_without_ffmpeg
    holds said "the system has FFmpeg 19;" "build pixlane from source"
    rm "$libraries"/pixlane-*/video*.so
    exits 1 prefix/bin/pixlane run "$clip" -o null:
    holds said "video.so" "install pixlane whole"
}

check exported_symbols_are_those_listed
check the_core_needs_only_libc_and_libjpeg
check no_file_remembers_where_it_was_built_or_put
check every_header_compiles_by_itself_as_c_and_cxx
check cxx_links_with_every_function
check pkg_config_finds_it
check cmake_finds_it
# shellcheck source=tests/install/shells.sh
source "$here/shells.sh"
if [ -f "$clip" ]; then
    check the_installed_command_finds_the_video_module
    check a_missing_or_other_ffmpeg_is_named
fi
