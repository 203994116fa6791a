#!/usr/bin/env bash
# dependencies.sh BUILD: configuring without a dependency says which package to install.
# shellcheck source=tests/install/checks.sh
source "$(dirname "$0")/checks.sh"
mkdir nothing

configure() {
    rm -f scratch/CMakeCache.txt
    PKG_CONFIG_LIBDIR=$work/nothing PKG_CONFIG_PATH='' \
        cmake -S "$checkout" -B scratch -G Ninja -DPIXLANE_USE_NVCC=OFF "$@"
}

one_message_names_every_requirement() {
    exits 1 configure -DPIXLANE_TESTS=ON -DPIXLANE_PYTHON_PACKAGE=ON \
        -DCMAKE_FIND_ROOT_PATH="$work/nothing" \
        -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY
    holds said "apt install libjpeg-dev python3-dev libdlpack-dev libcmocka-dev libpng-dev" \
        opencl-c-headers "dnf install libjpeg-turbo-devel python3-devel" \
        "conda-forge libjpeg-turbo python dlpack cmocka"
}

another_libjpeg_is_refused() {
    mkdir plain
    echo '#define JPEG_LIB_VERSION 90' >plain/jpeglib.h
    exits 1 configure -DJPEG_INCLUDE_DIR="$work/plain"
    holds said "needs libjpeg-turbo"
}

what_is_left_out_names_its_package() {
    exits 0 configure -DCMAKE_DISABLE_FIND_PACKAGE_{PNG,TIFF}=ON -DPIXLANE_CLANG=/bin/true
    holds said "apt install "{libpng-dev,libtiff-dev,libavformat-dev,libmicrohttpd-dev,clang}
}

check one_message_names_every_requirement
check another_libjpeg_is_refused
check what_is_left_out_names_its_package
