# The web server in the build, the tests, the benchmarks and the bundle. Sourced by ./dev.

want_for_serving() {
    want pkg-config=pkg-config libmicrohttpd-dev=microhttpd.h ||
        echo "Without libmicrohttpd-dev, pixlane is built without 'serve'."
}

want_for_viewing() {
    want curl=curl chromium=chromium || echo "Tests of 'serve' that need curl or chromium will skip."
}

# bench_serve FILTER
bench_serve() {
    [[ "serve, 200 viewers" == *"$1"* && -x build/serve-crowd ]] || return 0
    build/serve-crowd build/pixlane
}

# bundle_serve FOLDER: libmicrohttpd and its GnuTLS, in a folder that only the tests' server is told
# of, so that they do not stand in for those of the host's own programs.
bundle_serve() {
    local library
    library=$(cc -print-file-name=libmicrohttpd.so.12)
    [ -f "$library" ] || return 0
    mkdir -p "$1/build/http-lib"
    { echo "$library" && ldd "$library" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ { print $3 }'; } |
        xargs cp -Lt "$1/build/http-lib"
}
