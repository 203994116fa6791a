#!/usr/bin/env bash
# small_ffmpeg.sh FOLDER: builds FFmpeg's libraries, with NVDEC and few codecs, into FOLDER/lib.
#
# Debian's own need 160 MB of other libraries, which is too much for a bundle. These come from the
# same source, so the video module runs with either. Nothing is done if FOLDER is up to date.
set -euo pipefail
mkdir -p "$1"
cd "$1"

options=(
    --disable-everything --disable-autodetect --disable-programs --disable-doc --disable-debug
    --disable-static --disable-avdevice --disable-avfilter --disable-swresample --disable-postproc
    --enable-shared --enable-pthreads --enable-ffnvcodec --enable-cuda --enable-nvdec
    '--enable-decoder=h264,hevc,vp9,mpeg4,ffv1,gif'
    '--enable-hwaccel=h264_nvdec,hevc_nvdec,vp9_nvdec'
    '--enable-parser=h264,hevc,vp9,gif,mpeg4video,aac'
    '--enable-demuxer=mov,matroska,mpegts,avi,nut,gif,mp3,h264,hevc,rtsp,sdp,hls,concat'
    '--enable-protocol=file,http,tcp,udp,rtp'
    --enable-bsf=extract_extradata
)
wanted="$(dpkg-query -Wf '${Version}' libavcodec-dev) ${options[*]}"
[ "$(cat stamp 2>/dev/null)" != "$wanted" ] || exit 0

echo "Building a small FFmpeg in $PWD, which takes a few minutes"
rm -rf work lib
mkdir -p work/{lists/partial,sources}
# The system's repositories as sources of source, in a list of our own.
apt-get indextargets --format "deb-src [signed-by=/usr/share/keyrings/$(
    sed -n 's/^ID=//p' /etc/os-release)-archive-keyring.gpg] \$(REPO_URI) \$(RELEASE) \$(COMPONENT)" \
    'Created-By: Packages' | grep -E '\.(debian\.org|ubuntu\.com)/' | sort -u >work/sources/own.list
apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/work/sources"
    -o "Dir::State::Lists=$PWD/work/lists" -o "Dir::Cache=$PWD/work")
(
    cd work
    "${apt[@]}" update
    "${apt[@]}" source ffmpeg
    cd ffmpeg-*/
    ./configure --prefix="$PWD/../installed" "${options[@]}"
    make -j"${PIXLANE_JOBS:-$(nproc)}" install-libs
) >log 2>&1 || { tail log >&2 && exit 1; }
mv work/installed/lib lib
rm -rf work
echo "$wanted" >stamp
