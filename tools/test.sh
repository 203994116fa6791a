# Running the tests, and counting them. Sourced by ./dev.

# tally LOG...: names what was skipped or failed, then counts. Fails unless all went well. A test
# that started and never ended has crashed.
tally() {
    awk '
        function close_test() { if (running) { print "failed: " running; failed++ }; running = "" }
        /^\[ RUN +\]/ { close_test(); running = $4 }
        /^\[ +OK \]/ && running { passed++; running = "" }
        /^\[ +SKIPPED \]/ && running { print "skipped: " running; skipped++; running = "" }
        /^Done [0-9]+ runs/ { passed++ }
        END {
            close_test()
            printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
            exit failed > 0 || passed + skipped == 0
        }' "$@"
}

# run_ctest FOLDER FILTER [CTEST OPTION]...
run_ctest() {
    local status=0
    ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error \
        --timeout 900 -R "${2:-.}" "${@:3}" || status=$?
    tally "$1/Testing/Temporary/LastTest.log" && return "$status"
}

dev_test() {
    want_for_viewing
    want_python_peers
    build_with_tests
    want_camera_guest
    run_ctest build "${1:-}"
}

dev_sanitize() {
    build_sanitized build/asan address,undefined -DPIXLANE_FUZZ=ON
    # Up to clang 16, the leak checker can crash on the thread-local storage of a dlopen()ed library.
    export ASAN_OPTIONS=intercept_tls_get_addr=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
    PIXLANE_TEST_EFFORT=${PIXLANE_TEST_EFFORT:-25} run_ctest build/asan "${1:-}"
}

dev_threads() {
    build_sanitized build/tsan thread
    PIXLANE_TEST_EFFORT=${PIXLANE_TEST_EFFORT:-10} run_ctest build/tsan "${1:-}" -L threads
}
