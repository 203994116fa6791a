# Video in the demo, the benchmarks and the bundle. Sourced by ./dev.

BENCH_CLIPS=build/bench-clips

has_video() {
    has "$PWD/build/pixlane-*/video.so"
}

demo_video() {
    local clip=build/demo/clip.mp4
    if ! has_video || ! want ffmpeg=ffmpeg; then
        echo "Without FFmpeg, the demo has no video."
        return
    fi
    ffmpeg -v error -nostdin -f lavfi -i testsrc2=s=1280x720:r=30:d=2 -pix_fmt yuv420p \
        -colorspace bt709 -c:v libx265 -preset ultrafast -x265-params log-level=none "$clip"
    build/pixlane info "$clip"
    build/pixlane run "$clip" -o build/demo/video/%04d.jpg
}

# race_video FILTER [WRAPPER]...
race_video() {
    [ -x build/video-race ] || return 0
    [ -f "$BENCH_CLIPS/made" ] || bench/make_clips.sh "$BENCH_CLIPS"
    "${@:2}" build/video-race "$BENCH_CLIPS" "$1"
}

# bundle_video FOLDER: the module, its programs and clips, and an FFmpeg that they can run with.
bundle_video() {
    has_video || return 0
    need dpkg-dev=dpkg-source make=make nasm=nasm libffmpeg-nvenc-dev=ffnvcodec/dynlink_loader.h
    tools/small_ffmpeg.sh build/small-ffmpeg
    bench/make_clips.sh "$BENCH_CLIPS"
    cp -r --parents build/{pixlane-*/video.so,video-race,video_to_jpeg,tests/clips} \
        "$BENCH_CLIPS"/{made,4k.mp4,phone.mp4} "$1"
    # Beside the module, so that they do not stand in for those of a host's own ffmpeg command.
    cp -P build/small-ffmpeg/lib/*.so.* "$1"/build/pixlane-*/
}
