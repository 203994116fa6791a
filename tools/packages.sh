# Installing what is missing. Sourced by ./dev.

# A probe is a header, a path (which may hold wildcards), a library or a program.
has() {
    case $1 in
    /*) compgen -G "$1" >/dev/null ;;
    *.h) printf '#include <%s>\n' stdio.h stdarg.h setjmp.h stdint.h "$1" | cc -E - &>/dev/null ;;
    lib*.so*) /sbin/ldconfig -p | grep -F "$1" >/dev/null ;;
    *) command -v "$1" >/dev/null ;;
    esac
}

apt_install() {
    local as_root=()
    has apt-get || return
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing $*"
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# want PACKAGE=PROBE...: installs each package whose probe fails, and fails if it cannot.
want() {
    local pair
    missing=()
    for pair in "$@"; do
        has "${pair#*=}" || missing+=("${pair%%=*}")
    done
    [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

need() {
    want "$@" || stop "install these Debian packages, or your system's equivalents: ${missing[*]}"
}

need_for_build() {
    need gcc=cc libc6-dev=stdio.h cmake=cmake ninja-build=ninja libjpeg-dev=jpeglib.h \
        libpng-dev=png.h libtiff-dev=tiffio.h
    want pkg-config=pkg-config libavformat-dev=libavformat/avformat.h \
        libavcodec-dev=libavcodec/avcodec.h libswscale-dev=libswscale/swscale.h ||
        echo "Without ${missing[*]}, pixlane is built without video."
    want_for_serving
    want_for_gl_examples
    want clang=clang || echo "Without clang, CUDA kernels are built only if there is an nvcc."
}

need_for_tests() {
    need_for_build
    need clang=clang pkg-config=pkg-config libcmocka-dev=cmocka.h opencl-c-headers=CL/cl_icd.h \
        ocl-icd-libopencl1=libOpenCL.so.1
    want_for_gl_tests
    want_for_install_tests
    want libjpeg-turbo-progs=cjpeg ffmpeg=ffmpeg python3-minimal=python3 oclgrind=oclgrind \
        imagej=/usr/share/java/ij.jar default-jdk-headless=javac \
        pocl-opencl-icd=/etc/OpenCL/vendors/pocl.icd || echo "Tests that need ${missing[*]} will skip."
}
