#!/usr/bin/env bash
# make_clips.sh FOLDER: the clips that video-race decodes, unless they are there already.
#
# Each is one second of a pan over a mosaic of the Kodak photographs (without them, over FFmpeg's
# test picture), repeated without being encoded again.
set -euo pipefail
[ ! -f "$1/made" ] || exit 0
echo "Making the benchmark's clips in $1, which takes a minute"
mkdir -p "$1"
kodak=$(realpath -m "${PIXLANE_DATA:-.}/kodak")
cd "$1"

run() {
    ffmpeg -v error -nostdin -y "$@"
}

if [ -d "$kodak" ]; then
    run -stream_loop 1 -reinit_filter 0 -i "$kodak/%d.png" -vf scale=800:480,tile=5x5 -frames:v 1 \
        -update 1 scene.ppm
else
    run -f lavfi -i testsrc2=s=4000x2400,noise=alls=12 -frames:v 1 -update 1 scene.ppm
fi

# make NAME REPEATS FILTERS OPTION...
make() {
    run -framerate 30 -i scene.ppm -vf "loop=29:1,crop=3840:2160:5*n:3*n,$3" "${@:4}" once.mp4
    run -stream_loop $(($2 - 1)) -i once.mp4 -c copy "$1"
}

x265=(-c:v libx265 -preset ultrafast -b:v 16M -x265-params log-level=none)
bt709=(-colorspace bt709 -color_range tv)
make 4k.mp4 20 scale=out_color_matrix=bt709,format=yuv420p "${x265[@]}" "${bt709[@]}"
make 1080p.mp4 10 scale=1920:1080:out_color_matrix=bt709,format=yuv420p -c:v libx264 \
    -preset veryfast -b:v 6M "${bt709[@]}"
make hlg.mp4 20 scale=out_color_matrix=bt2020,format=yuv420p10le "${x265[@]}" \
    -colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67
run -display_rotation 270 -i hlg.mp4 -c copy phone.mp4 2>/dev/null ||
    run -i hlg.mp4 -c copy -metadata:s:v rotate=270 phone.mp4
rm scene.ppm once.mp4 hlg.mp4
touch made
