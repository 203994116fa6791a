#!/usr/bin/env bash
# make_clips.sh FOLDER: the video tests' clips. They are made with the build, so that a bundle can
# take them to a host without FFmpeg.
set -euo pipefail
rm -rf "$1"
mkdir -p "$1"
cd "$1"

run() {
    ffmpeg -v error -nostdin -y "$@"
}

# encode NAME FRAMES FILTERS OPTION...: at 30 fps. The size is one that NVDEC takes, and needs cropping.
encode() {
    run -f lavfi -i testsrc2=s=320x180:r=30 -frames:v "$2" -vf "$3" "${@:4}" "$1"
}

# hevc NAME FRAMES FILTERS X265-PARAMETERS OPTION...
hevc() {
    encode "$1" "$2" "$3" -c:v libx265 -preset ultrafast -x265-params "log-level=none:$4" "${@:5}"
}

# FFmpeg 6 changed how rotation is asked for. Degrees are anticlockwise.
turn() {
    run -display_rotation "$3" -i "$1" -c copy "$2" 2>/dev/null ||
        run -i "$1" -c copy -metadata:s:v "rotate=$3" "$2"
}

hdr=(-color_primaries bt2020 -colorspace bt2020nc -color_range tv)
h264=(-c:v libx264 -preset veryfast)

hevc bt709.mp4 12 format=yuv420p crf=20 -colorspace bt709 -color_range tv
hevc bt601_full.mkv 6 scale=out_range=pc,format=yuv420p crf=20 -colorspace smpte170m -color_range pc
hevc deep.mp4 6 format=yuv420p10le crf=20 -colorspace bt2020nc -color_range tv
hevc 444.mp4 3 format=yuv444p crf=20 -colorspace bt709
hevc 422.mp4 3 format=yuv422p10le crf=20 -colorspace bt709
hevc 12bit.mp4 3 format=yuv420p12le crf=20 -colorspace bt709
hevc wide.mp4 3 setsar=4/3,format=yuv420p crf=20 -colorspace bt709
hevc narrow.mkv 3 setsar=8/9,format=yuv420p10le crf=20 -colorspace bt709
hevc tiny.mp4 3 scale=64:36,format=yuv420p crf=20 -colorspace bt709
hevc hlg.mp4 3 format=yuv420p10le crf=20 "${hdr[@]}" -color_trc arib-std-b67
hevc pq.mp4 3 format=yuv420p10le crf=20 "${hdr[@]}" -color_trc smpte2084
hevc pq4000.mkv 3 format=yuv420p10le crf=20:max-cll=4000,400 "${hdr[@]}" -color_trc smpte2084
for degrees in 90 180 270; do
    turn bt709.mp4 "turned$degrees.mp4" "$degrees"
done
turn wide.mp4 wide_turned.mp4 90
turn 422.mp4 422_turned.mp4 270
turn hlg.mp4 phone.mov 270

encode h264.mp4 12 format=yuv420p "${h264[@]}" -colorspace bt709
encode interlaced.ts 12 format=yuv420p "${h264[@]}" -flags +ildct+ilme -colorspace bt709
encode gray.mkv 3 format=gray "${h264[@]}"
run -i gray.mkv -c copy gray.ts
encode baseline.mp4 3 format=yuv420p "${h264[@]}" -profile:v baseline
encode lossless.mp4 3 format=yuv420p "${h264[@]}" -qp 0
run -i h264.mp4 -c copy -bsf:v h264_mp4toannexb,h264_metadata=crop_left=6:crop_top=4 cropped.h264
run -i h264.mp4 -c copy -bsf:v h264_mp4toannexb,h264_metadata=display_orientation=insert:flip=horizontal mirrored.h264
encode vp9.webm 3 format=yuv420p -c:v libvpx-vp9 -deadline realtime -colorspace bt709
encode vp9_deep.webm 3 format=yuv420p10le -c:v libvpx-vp9 -deadline realtime -colorspace bt709
encode odd.webm 3 scale=321:181,setsar=1,format=yuv420p -c:v libvpx-vp9 -deadline realtime
encode mpeg4.avi 6 format=yuv420p -c:v mpeg4 -bf 2
for format in yuv411p yuv440p yuv444p16le gbrp10le bgr0 gray10le yuva420p; do
    encode "$format.mkv" 2 "format=$format" -c:v ffv1
done
encode palette.gif 3 null

# Size, depth and tags all change, and then change back.
hevc first.hevc 5 format=yuv420p crf=20 -colorspace bt709
hevc second.hevc 4 scale=256:144,format=yuv420p10le crf=20 -colorspace smpte170m
hevc third.hevc 3 scale=64:36,format=yuv420p crf=20 -colorspace bt709
cat first.hevc second.hevc third.hevc first.hevc >changing.hevc

# Four seconds with open groups of pictures, for seeking and for damage.
hevc long.mp4 120 scale=256:144,format=yuv420p keyint=25:bframes=3 -movflags faststart
run -i long.mp4 -c copy long.mkv -c copy long.ts -c copy index_last.mp4
encode long_h264.mp4 120 scale=256:144,format=yuv420p "${h264[@]}" -movflags faststart \
    -x264-params keyint=25:open-gop=1:b-adapt=0
run -i long_h264.mp4 -c copy -bsf:v h264_mp4toannexb long.avi
encode long_h264.ts 120 scale=256:144,format=yuv420p "${h264[@]}" -x264-params keyint=25:scenecut=0
run -ss 0.5 -i long_h264.mp4 -c copy trimmed.mp4
# Frames 10 to 29 are missing, so the rate varies.
encode gap.mp4 60 "select='not(between(n,10,29))',format=yuv420p" "${h264[@]}" -g 12 -fps_mode vfr
encode camera.h264 90 scale=128:72,format=yuv420p "${h264[@]}" -bf 0 -g 30

encode cover.jpg 1 scale=640:360
sound=(-f lavfi -i sine=d=0.5)
cover=(-i cover.jpg -c:v copy -c:a aac)
run -i h264.mp4 "${sound[@]}" "${cover[@]}" -map 1 -map 2 -map 0 -disposition:v:0 attached_pic film.mp4
run "${sound[@]}" "${cover[@]}" -map 0 -map 1 -disposition:v:0 attached_pic song.m4a
touch made
