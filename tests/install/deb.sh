#!/usr/bin/env bash
# deb.sh BUILD: makes the .deb, and has dpkg install and remove it in a root of its own.
# shellcheck source=tests/install/checks.sh
source "$(dirname "$0")/checks.sh"
PATH=$PATH:/usr/sbin:/sbin

own_dpkg() {
    dpkg --root="$work/root" --admindir="$work/database" --log=/dev/null --force-not-root "$@"
}

what_is_loaded_on_demand_is_only_recommended() {
    cpack --config "$build/CPackConfig.cmake" -B . -D CPACK_DEBIAN_COMPRESSION_TYPE=gzip >/dev/null
    dpkg-deb --field pixlane_*.deb Depends >depends
    dpkg-deb --field pixlane_*.deb Recommends >recommends
    holds depends libc6 libjpeg libpng libtiff
    lacks depends 'libav|libsw|microhttpd|pixlane'
    ! compgen -G "$build/pixlane-*/video.so" >/dev/null ||
        holds recommends libavformat libavcodec libswscale
    ! grep -q libmicrohttpd.so "$build/pixlane" || holds recommends libmicrohttpd12
}

# dpkg checks the dependencies against a copy of the machine's list of packages.
it_installs_and_encodes() {
    mkdir -p root database/{info,updates}
    cp /var/lib/dpkg/status database
    cp /var/lib/dpkg/info/format database/info
    exits 0 own_dpkg --install pixlane_*.deb
    "$build/pixlane" run test: -o expected.jpg --quiet
    root/usr/bin/pixlane run test: -o - --quiet | cmp - expected.jpg
    ldd root/usr/bin/pixlane >loaded
    holds loaded "libpixlane.so.0 => $work/root/usr/" "libpixlane-io.so.0 => $work/root/usr/"
    ls root/usr/share/{man/man1/pixlane.1.gz,doc/pixlane/copyright} \
        root/usr/share/zsh/vendor-completions/_pixlane root/usr/include/pixlane/pixlane.h >/dev/null
}

removing_it_leaves_nothing() {
    exits 0 own_dpkg --remove pixlane
    find root ! -type d >left
    lacks left .
}

for name in what_is_loaded_on_demand_is_only_recommended it_installs_and_encodes \
    removing_it_leaves_nothing; do
    check "$name" dpkg dpkg-shlibdeps
done
