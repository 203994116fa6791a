#!/usr/bin/env bash
# repair_wheel.sh WHEEL FOLDER: writes there a wheel that carries the libraries that it needs, each
# with its licence. FFmpeg is left to the system.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/own"
cc -shared -fPIC -s "$(dirname "$0")/without_jbig.c" -o "$work/own/libwithout-jbig.so.0"
ln -s libwithout-jbig.so.0 "$work/own/libjbig.so.0"
LD_LIBRARY_PATH='' AUDITWHEEL_LD_LIBRARY_PATH=$work/own auditwheel repair \
    --exclude 'libav*' --exclude 'libsw*' --zip-compression-level 0 --wheel-dir "$work" "$1" \
    &>"$work/log" || { cat "$work/log" >&2 && exit 1; }
wheel unpack --dest "$work" "$work"/*.whl >/dev/null
tree=$(echo "$work"/pixlane-*/)
licences=$(echo "$tree"/pixlane-*.dist-info/licenses)

for library in "$tree"/pixlane.libs/*; do
    # auditwheel has put a hash in its name.
    name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}(\.so)/\1/')
    [ ! -f "$work/own/$name" ] || continue
    package=$(dpkg-query --search "*/$name" | sed -n '1s/:.*//p')
    mkdir -p "$licences/${name%%.so*}"
    cp "/usr/share/doc/$package/copyright" "$licences/${name%%.so*}"
done
wheel pack --dest-dir "$2" "$tree" >/dev/null
