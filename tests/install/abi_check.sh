#!/usr/bin/env bash
# abi_check.sh BUILD: tools/abi.py lets a small library grow, and refuses each way of breaking it.
# shellcheck source=tests/install/checks.sh
source "$(dirname "$0")/checks.sh"

mkdir public
cat >header <<'END'
typedef enum mode { FAST = 0, EXACT = 1 } mode;
typedef struct point { int x; } point;
typedef struct options { unsigned long struct_size; int low; int high; mode how; } options;
typedef struct handle handle;
int start(const options *given, point *where, handle *own);
END
cat >source <<'END'
#include "public/small.h"
struct handle { int secret; };
int start(const options *given, point *where, handle *own) { return !given + !where + !own; }
int stop(int code) { return code; }
END

# changed SCRIPT [OPTION]: builds the library as sed leaves it, and runs the tool on it.
changed() {
    sed "$1" header >public/small.h
    sed "$1" source >small.c
    cc -g -shared -fPIC small.c -o libsmall.so || return 9
    python3 "$checkout/tools/abi.py" "${@:2}" public . libsmall.so
}

a_baseline_holds_no_path_and_nothing_private() {
    changed '' --record
    holds libsmall.abi struct_size
    lacks libsmall.abi "secret|small\.[ch]|$work"
}

additions_pass() {
    exits 0 changed 's/^int stop/int pause_it(void) { return 0; }\n&/'
    exits 0 changed 's/EXACT = 1/&, ROUGH = 2/'
    exits 0 changed 's/mode how;/& double more[4];/'
    exits 0 changed 's/int secret;/char first; long secret;/'
}

breaks_fail() {
    local change
    for change in '/^int stop/d' 's/int code/long code/' 's/handle \*own)/handle *own, int n)/' \
        's/EXACT = 1/EXACT = 2/' 's/, EXACT = 1//' 's/int x;/& int y;/' 's/ mode how;//' \
        's/int low; int high;/int high; int low;/' 's/int high;/int middle; &/' \
        's/int high; mode how;/float high; mode how; int more;/' \
        's/int low; int high; mode how;/int high; int low; mode how; int more;/'; do
        exits 1 changed "$change"
        holds said "would break programs"
    done
}

a_library_without_debug_information_is_refused() {
    cc -shared -fPIC small.c -o libsmall.so
    exits 1 python3 "$checkout/tools/abi.py" public . libsmall.so
    holds said "no debug information"
}

for name in a_baseline_holds_no_path_and_nothing_private additions_pass breaks_fail \
    a_library_without_debug_information_is_refused; do
    check "$name" abidiff python3
done
