# What CI cannot do: the tests, compute-sanitizer and the benchmarks on real GPUs. Sourced by ./dev.

BUNDLE=build/pixlane-bundle.tar.xz
QUICK_TESTS='jpeg-(bytes|random|threads|kodak)|image-(cuda|upload)'
KERNEL_TESTS='jpeg-(bytes|random|tables)|display|ops-'
# A GPU's driver opens one context at a time, a few a second, and these open the most.
FIRST_TESTS='cycles|test_flow|tiff_exchange|tutorial|cli-steps|serve-streams|large|dask_cluster'
PART_SECONDS=${PIXLANE_PART_SECONDS:-400}
SOAK_SECONDS=${PIXLANE_SOAK_SECONDS:-300}

# The libraries that a host cannot be assumed to have.
copy_libraries() {
    ldd "$1"/build/{pixlane,jpeg-race,tests/test-*} |
        awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|pixlane.*)\.so/ { print $3 }' |
        sort -u | xargs cp -Lt "$1/build/lib"
}

copy_data() {
    [ -d "$PIXLANE_DATA" ] || return 0
    cp -rL --no-preserve=mode "$PIXLANE_DATA" "$1/data"
    local clip=$1/data/video/dog_bt709.mp4
    [ ! -f "$clip" ] || ffmpeg -v error -nostdin -i "$clip" -frames:v 24 "$clip.y4m"
}

dev_bundle() {
    local folder=build/pixlane-bundle
    build_with_peers
    need xz-utils=xz
    rm -rf "$folder"
    mkdir -p "$folder"/build/{lib,tests}
    cp -r dev tools "$folder"
    cp -P build/{pixlane,jpeg-race,{camera,nvbuf}_upload,yuv_to_jpeg,libpixlane*.so*} "$folder/build"
    cp -r build/tests/test-* "$folder/build/tests"
    (cd build && cp --parents tests/drivers/*/{*.so*,*.icd} "../$folder/build")
    # NVIDIA's libraries are found by a path that holds only in the build.
    LD_LIBRARY_PATH=$PWD/build/peers/nvidia/cu13/lib copy_libraries "$folder"
    ! has cjpeg || install -D "$(command -v cjpeg)" "$folder/build/peer-commands/cjpeg"
    bundle_video "$folder"
    bundle_serve "$folder"
    bundle_filters "$folder"
    bundle_python "$folder"
    bundle_gl "$folder"
    copy_data "$folder"
    # The dictionary spans a test program, so the kernels that each embeds are stored once.
    tar -C build --sort=name -c pixlane-bundle | xz -T1 --lzma2=preset=0,dict=48MiB >"$BUNDLE"
    rm -r "$folder"
    echo "Copy $BUNDLE ($(du -h "$BUNDLE" | cut -f1)) to the host, and there:"
    echo "    tar xf ${BUNDLE#*/} && pixlane-bundle/dev gpu"
}

# Containers have NVIDIA's OpenCL library but no vendor file that names it. OCL_ICD_FILENAMES is not
# enough: pyclesperanto's own loader, as the second in a process, found only its first entry.
register_nvidia_opencl() {
    has nvidia-smi && [ -z "${OCL_ICD_VENDORS:-}" ] || return 0
    ! grep -qs nvidia-opencl /etc/OpenCL/vendors/*.icd || return 0
    export OCL_ICD_VENDORS=$PWD/$logs/vendors/
    mkdir -p "$OCL_ICD_VENDORS"
    cp /etc/OpenCL/vendors/*.icd "$OCL_ICD_VENDORS" 2>/dev/null || true
    echo libnvidia-opencl.so.1 >"$OCL_ICD_VENDORS/nvidia.icd"
}

find_gpus() {
    local backend
    register_nvidia_opencl
    build/pixlane devices
    gpus=$(build/pixlane devices --json | sed -n 's/.*"id": "\([^"]*\)".*"type": "[a-z]* gpu".*/\1/p')
    if [ -n "${PIXLANE_DEVICE:-}" ]; then
        gpus=$PIXLANE_DEVICE
    elif has nvidia-smi; then
        for backend in cuda opencl; do
            [[ $gpus == *$backend* ]] || stop "$backend has no GPU; 'build/pixlane doctor' says why"
        done
    fi
    [ -n "$gpus" ] || stop "there is no GPU to test"
}

# add_row DEVICE LABEL COUNTS START
add_row() {
    printf '%-10s %-18s %-38s %4d s\n' "$1" "$2" "$3" $((SECONDS - $4)) >>"$logs/table"
}

# run_program LOG [WRAPPER]... PROGRAM
run_program() {
    local log=$1 program=${*: -1} start=$SECONDS
    timeout "$PART_SECONDS" "${@:2}" &>"$log" || {
        # A checker can fail a program whose tests all passed.
        echo "[ RUN      ] ${program##*/}(status-$?)" >>"$log"
        tail -n 25 "$log"
    }
    echo "$((SECONDS - start)) s ${log#"$logs"/}" >>"$logs/times"
}

# run_programs LABEL DEVICE PATTERN FILTER [WRAPPER]...: test programs side by side, and their row.
run_programs() {
    local label=$1 device=$2 pattern=$3 filter=$4 start=$SECONDS program runner counts log
    local folder=$logs/${label// /-}-$device
    shift 4
    mkdir -p "$folder"
    local programs=(build/tests/test-* tests/{peers,python}/test_*.py)
    for program in $(printf '%s\n' "${programs[@]}" | grep -E "$FIRST_TESTS") \
        $(printf '%s\n' "${programs[@]}" | grep -vE "$FIRST_TESTS"); do
        [[ $program =~ $pattern && $program =~ $filter ]] || continue
        [[ $program == *.py ]] && runner=(tests/peers/run.sh) || runner=("$@")
        log=$folder/${program//\//-}
        while [ "$(jobs -rp | wc -l)" -ge "$(nproc)" ]; do wait -n; done
        PIXLANE_DEVICE=$device run_program "$log" "${runner[@]}" "$program" &
    done
    wait
    [ -n "$(ls "$folder")" ] || return 0
    counts=$(tally "$folder"/*) || failed=1
    head -n -1 <<<"$counts"
    add_row "$device" "$label" "${counts##*$'\n'}" "$start"
}

race() {
    PIXLANE_DEVICE=$1 timeout "$PART_SECONDS" build/jpeg-race "$2" || failed=1
}

gpu_quick() {
    PIXLANE_TEST_EFFORT=10 run_programs quick "$1" "$QUICK_TESTS" "$2"
    race "$1" "4K, standard"
}

gpu_test() {
    PIXLANE_SOAK_SECONDS=0 run_programs test "$1" . "$2"
}

gpu_soak() {
    local log=$logs/soak-$1 start=$SECONDS
    PIXLANE_DEVICE=$1 PIXLANE_SOAK_SECONDS=$SOAK_SECONDS \
        timeout $((SOAK_SECONDS + PART_SECONDS)) build/tests/test-soak 2>&1 | tee "$log" || failed=1
    add_row "$1" soak "$(tally "$log" | tail -n 1)" "$start"
}

# check_kernels TOOL DEVICE FILTER EFFORT
check_kernels() {
    PIXLANE_TEST_EFFORT=${PIXLANE_TEST_EFFORT:-$4} run_programs "$1" "$2" "$KERNEL_TESTS" "$3" \
        compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no
}

gpu_sanitize() {
    [[ $1 == cuda* ]] || return 0
    has compute-sanitizer || stop "compute-sanitizer is missing; it comes with the CUDA toolkit"
    check_kernels memcheck "$1" "$2" 10
    check_kernels racecheck "$1" "$2" 2
}

# ingest DEVICE FILTER NAME [OPTION]...: shows the totals, and leaves each stream's figures in a log.
ingest() {
    local log=$logs/$1-${3// /-}
    [[ $3 == *"$2"* ]] || return 0
    timeout "$PART_SECONDS" build/pixlane bench ingest --device "$1" "${@:4}" >"$log" || failed=1
    printf '\n%s: %s\n' "$1" "$3"
    awk '
        /^in all/ { totals = 1 }
        totals || /^Not / { print; next }
        $2 == "frames" { scene = $1; next }
        scene == "jpeg" && NF == 7 { drops += $3; if ($5 > p99) p99 = $5 }
        END { if (p99) printf "jpeg: %d dropped; the worst 99th percentile is %s ms\n", drops, p99 }
    ' "$log"
}

gpu_bench() {
    race "$1" "$2"
    ingest "$1" "$2" "ingest, 8 streams"
    [[ $1 == cuda* ]] || return 0
    PIXLANE_DEVICE=$1 race_gl "$2" timeout "$PART_SECONDS" || failed=1
    ingest "$1" "$2" "ingest, 1 stream" --streams 1 --only staged
    ingest "$1" "$2" "ingest, 32 live streams" --streams 32 --fps 60 --duration 30 --only jpeg
    race_python "$2" || failed=1
    race_commands "$2" || failed=1
    PIXLANE_DEVICE=$1 race_video "$2" timeout "$PART_SECONDS" || failed=1
}

dev_gpu() {
    local parts=(test sanitize bench) part device gpus failed=0 logs=build/gpu-logs/$$
    if declare -F "gpu_${1:-}" >/dev/null; then
        parts=("$1")
        shift
    fi
    # A bundle has no sources.
    if [ -f CMakeLists.txt ]; then
        build_with_peers
        want_python_peers
    fi
    unpack_wheels
    export LD_LIBRARY_PATH=$PWD/build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    PATH=$PATH:/usr/local/cuda/bin:$PWD/build/peer-commands
    export PIXLANE_CACHE=$PWD/build/kernel-cache
    rm -rf "$logs"
    mkdir -p "$logs"
    lend_gl_loaders
    find_gpus
    for part in "${parts[@]}"; do
        for device in $gpus; do
            "gpu_$part" "$device" "${1:-}"
        done
        # shellcheck disable=SC2086 # a word for each GPU
        [ "$part" != bench ] || gpu_race_filters "${1:-}" $gpus || failed=1
    done
    echo
    if [ "${parts[*]}" != bench ]; then
        cat "$logs/table" 2>/dev/null || stop "no test program matches '${1:-}'"
    fi
    [ "$failed" = 0 ] || stop "something failed; the logs are in $PWD/$logs"
}
