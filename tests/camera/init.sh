#!/bin/busybox sh
# The first process of the machine that vivid.sh boots. vivid.h names its cameras.
/bin/busybox --install -s /bin
export PATH=/bin LD_LIBRARY_PATH=/libraries PIXLANE_DEVICE=cpu STAND_IN_CUDA=name=Stand-in
mount -t devtmpfs none /dev
mount -t proc none /proc

run_tests() {
    for module in mc videodev rc-core cec v4l2-dv-timings v4l2-tpg videobuf2-common \
        videobuf2-memops videobuf2-v4l2 videobuf2-vmalloc videobuf2-dma-contig; do
        insmod "/modules/$module.ko" || return
    done
    insmod /modules/vivid.ko n_devs=5 node_types=1,1,1,1,0x100 multiplanar=1,1,2,1,1 \
        allocators=0,1,0,0,0 num_inputs=1,1,1,1,1 input_types=0,0,0,2,0 \
        num_outputs=1,1,1,1,1 output_types=0,0,0,0,0 || return
    echo "[       OK ] the_vivid_machine_boots"
    /build/tests/vivid-tests "$(cat /filter)"
}

# Closing the port waits until all has been sent.
{
    run_tests
    echo "status $?"
} >/dev/ttyS1 2>&1
poweroff -f
