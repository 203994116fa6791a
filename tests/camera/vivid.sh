#!/usr/bin/env bash
# vivid.sh BUILD [FILTER]: boots a kernel with the vivid driver under qemu, and runs vivid-tests in
# it. ./dev test fetches the kernel.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
guest=$build/camera-guest

echo "[ RUN      ] the_vivid_machine_boots"
if [ ! -d "$guest" ] || ! command -v qemu-system-x86_64 >/dev/null; then
    echo "[  SKIPPED ] the_vivid_machine_boots"
    exit 77
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
mkdir -p "$root"/{bin,dev,proc,tmp,lib64,libraries,modules,build/tests}
cp "$guest/busybox" "$root/bin"
cp "$guest"/*.ko "$root/modules"
cp "$here/init.sh" "$root/init"
cp "$build/pixlane" "$root/build"
cp "$build/tests/vivid-tests" "$root/build/tests"
cp "$build/tests/drivers/cuda/libcuda.so.1" "$root/libraries"
ldd "$build"/{pixlane,tests/vivid-tests,tests/drivers/cuda/libcuda.so.1} |
    awk '$2 == "=>" { print $3 }' | while read -r library; do cp "$library" "$root/libraries"; done
cp /lib64/ld-linux-x86-64.so.2 "$root/lib64"
echo "${2:-*}" >"$root/filter"
(cd "$root" && find . | "$guest/busybox" cpio -o -H newc 2>/dev/null) >"$work/initramfs"

# The kernel has one serial port and the tests the other, so that their lines stay whole.
timeout 800 qemu-system-x86_64 -accel tcg -m 512 -nic none -nodefaults -display none -no-reboot \
    -kernel "$guest/vmlinuz" -initrd "$work/initramfs" \
    -append 'console=ttyS0 quiet panic=-1 mitigations=off no_timer_check cryptomgr.notests' \
    -serial "file:$work/kernel.log" -serial "file:$work/tests.log" </dev/null || true
tr -d '\r' <"$work/tests.log" | tee "$work/results"
grep -qx 'status 0' "$work/results" || { tail -n 40 "$work/kernel.log" && exit 1; }
