#!/usr/bin/env bash
# wheel.sh FOLDER [BARE WHEEL]: installs the folder's wheel in an environment of its own, and uses
# it. A bare wheel is one as pip builds it from source, before its libraries are added.
bare=${2:+$(realpath "$2")}
# shellcheck source=tests/install/checks.sh
source "$(dirname "$0")/checks.sh"
wheel=$(echo "$build"/pixlane-*.whl)
environment="$work/an environment"
python3 -m venv --without-pip "$environment"
pip=("$(command -v pip)" --quiet --disable-pip-version-check --python "$environment/bin/python")
PATH=$environment/bin:$PATH
site=$(python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')

# The package and the command must give one file for one picture.
encodes_a_frame() {
    python - >from-python.jpg <<'END'
import sys
import numpy as np
import pixlane
sys.stdout.buffer.write(pixlane.encode_jpeg(np.zeros((48, 64, 3), np.uint8)))
END
    head -c $((48 * 64 * 3)) /dev/zero >black.raw
    pixlane run black.raw --size 64x48 --format rgb24 -o - --quiet | cmp - from-python.jpg
    pixlane info from-python.jpg --json >facts
    holds facts '"width": 64' '"height": 48'
}

what_pip_builds_from_git_encodes() {
    "${pip[@]}" install --no-compile "$bare"
    encodes_a_frame
    "${pip[@]}" uninstall --yes pixlane
}

the_wheel_installs_and_encodes() {
    [[ $wheel == *-cp311-abi3-manylinux_* ]]
    "${pip[@]}" install --no-compile "$wheel"
    encodes_a_frame
    ls "$site"/pixlane/py.typed "$environment"/share/man/man1/pixlane.1 \
        "$environment"/share/bash-completion/completions/pixlane >/dev/null
}

it_takes_only_the_basic_libraries_from_the_system() {
    ldd "$site"/pixlane/{_core.abi3.so,bin/pixlane} | grep '=>' | grep -vF "=> $site/" >outside
    grep -vE '^\s*lib(c|m|dl|pthread|z|gcc_s|stdc\+\+)\.so' outside >unusual || true
    lacks unusual .
    pixlane run test: -o a.png -o a.tif --quiet
    pixlane run a.png -o - --quiet | cmp - <(pixlane run a.tif -o - --quiet)
}

each_library_has_its_licence_and_none_is_under_the_gpl() {
    local library
    ls "$site"/pixlane.libs >carried
    holds carried libjpeg libpng libtiff
    lacks carried '^lib(av|sw|jbig)'
    while read -r library; do
        [[ $library == libwithout-jbig* ]] ||
            [ -s "$(echo "$site"/pixlane-*.dist-info)/licenses/${library%%-*}/copyright" ]
    done <carried
}

another_pixlane_in_the_library_path_is_not_taken() {
    mkdir other
    touch other/libpixlane{,-io}.so.0
    LD_LIBRARY_PATH=$work/other encodes_a_frame
}

the_command_keeps_its_exit_statuses() {
    exits 2 pixlane run --no-such-option
    exits 1 pixlane run absent.png -o a.jpg
    python - <<'END'
import os, signal, subprocess
reader, writer = os.pipe()
os.close(reader)
assert subprocess.run(["pixlane", "ops"], stdout=writer).returncode == -signal.SIGPIPE
endless = ["pixlane", "run", "test:", "--frames", "1000000", "--fps", "20", "-o", "-", "--quiet"]
with subprocess.Popen(endless, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
    command.stdout.read(1)
    command.send_signal(signal.SIGINT)
    assert b"Traceback" not in command.communicate()[1]
    assert command.returncode == -signal.SIGINT
END
}

reads_the_clip() {
    python -c 'import pixlane; assert len(list(pixlane.frames("clip.mkv"))) == 5'
    pixlane run clip.mkv -o "$1/%d.jpg" --quiet
    [ "$(echo "$1"/*)" = "$(echo "$1"/{1..5}.jpg)" ]
}

it_reads_a_clip_with_the_systems_ffmpeg() {
    local modules
    ffmpeg -v error -nostdin -f lavfi -i testsrc2=s=64x48 -frames:v 5 -c:v ffv1 clip.mkv
    reads_the_clip first
    # Where the first module does not load, a later one is tried.
    modules=("$site"/pixlane/lib/pixlane-*/video-ffmpeg*.so)
    [ -f "${modules[-1]}" ] || return 0
    mv "${modules[-1]%/*}/video.so" "${modules[-1]}"
    reads_the_clip later
}

removing_it_leaves_nothing() {
    "${pip[@]}" uninstall --yes pixlane
    find "$environment" -iname '*pixlane*' >left
    lacks left .
}

the_source_distribution_has_no_build_and_no_data() {
    tar -tf "$build"/pixlane-*.tar.gz | cut -d/ -f2- >listed
    holds listed PKG-INFO LICENSE
    lacks listed '^(build|data|\.git)(/|$)|__pycache__'
}

[ -z "$bare" ] || check what_pip_builds_from_git_encodes
check the_wheel_installs_and_encodes
check it_takes_only_the_basic_libraries_from_the_system
check each_library_has_its_licence_and_none_is_under_the_gpl
check another_pixlane_in_the_library_path_is_not_taken
check the_command_keeps_its_exit_statuses
check it_reads_a_clip_with_the_systems_ffmpeg ffmpeg
check removing_it_leaves_nothing
check the_source_distribution_has_no_build_and_no_data
