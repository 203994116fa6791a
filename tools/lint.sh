# Formatters and linters. Sourced by ./dev.

c_files() {
    find include src cli python examples bench tests tools -name '*.[ch]' | sort
}

# Versions of clang-format disagree, and the sources follow 14.
run_clang_format() {
    local formatter=clang-format-14
    want "$formatter=$formatter" || formatter=clang-format
    need "$formatter=$formatter"
    c_files | xargs "$formatter" "$@"
}

dev_format() {
    run_clang_format -i
    format_python
}

dev_lint() {
    need clang-tidy=clang-tidy shellcheck=shellcheck
    run_clang_format --dry-run --Werror
    shellcheck --shell=bash --external-sources dev .ci/run tools/*.sh tests/*/*.sh bench/*.sh \
        cli/shell/*.bash
    lint_python
    build_with_peers
    # The generated modules are the kernels as C. The fuzzers are not in this build, hence the -I.
    { c_files | grep '\.c$' | grep -v _windows && ls build/src/*_module.c; } |
        xargs -P "$(nproc)" -n 4 clang-tidy -p build --quiet --extra-arg=-I{"$PWD"/src,"$PWD"/cli} \
            2> >(grep -v ' generated\.$' >&2)
}
