# What the camera tests need: qemu, and a kernel with the vivid driver. Sourced by ./dev.

GUEST=build/camera-guest

# download_guest FOLDER: Debian's kernel and busybox, which are only ever unpacked.
download_guest() {
    local kernel
    kernel=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-[0-9].*') &&
        (cd "$1" && apt-get download -qq "$kernel" busybox-static)
} 2>/dev/null

unpack_guest() {
    local wanted='vmlinuz-[^/]*|bin/busybox|(mc|videodev|rc-core|cec|v4l2-|videobuf2-|vivid)[^/]*\.ko'
    dpkg-deb --fsys-tarfile "$1"/linux-image-*.deb |
        tar -xC "$1" --wildcards '*/vmlinuz-*' '*/drivers/media/*' &&
        dpkg-deb -x "$1"/busybox-static*.deb "$1" &&
        mkdir "$1/kept" &&
        find "$1" -path "$1/kept" -prune -o -type f -regextype egrep -regex ".*/($wanted)" \
            -exec mv -t "$1/kept" {} + &&
        [ -f "$1/kept/vivid.ko" ] && [ -f "$1/kept/busybox" ] &&
        mv "$1"/kept/vmlinuz-* "$1/kept/vmlinuz"
}

fetch_guest() {
    local work=$GUEST.part status=0
    rm -rf "$work"
    mkdir -p "$work"
    # Installing nothing brings the package lists up to date.
    { download_guest "$work" || { apt_install && download_guest "$work"; }; } &&
        unpack_guest "$work" && mv "$work/kept" "$GUEST" || status=1
    rm -rf "$work"
    return "$status"
}

want_camera_guest() {
    if [ "$(uname -m)" != x86_64 ] || ! { [ -d "$GUEST" ] || fetch_guest; } ||
        ! want qemu-system-x86=qemu-system-x86_64; then
        echo "Without qemu and Debian's x86-64 kernel, the tests on the vivid camera driver will skip."
    fi
}
