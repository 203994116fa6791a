# Installing what is missing. Sourced by ./dev.

# A probe is a header, a path (which may hold wildcards) or a program.
has() {
    case $1 in
    *.h) printf '#include <%s>\n' stdio.h stdarg.h setjmp.h stdint.h "$1" | cc -E - &>/dev/null ;;
    /*) compgen -G "$1" >/dev/null ;;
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
        libpng-dev=png.h
    want clang=clang || echo "Without clang, CUDA kernels are built only if there is an nvcc."
}

need_for_tests() {
    need_for_build
    need pkg-config=pkg-config libcmocka-dev=cmocka.h
    want libjpeg-turbo-progs=cjpeg ffmpeg=ffmpeg || echo "Tests that need ${missing[*]} will skip."
}
