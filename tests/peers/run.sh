#!/usr/bin/env bash
# run.sh FILE [PYTEST OPTION]...: one file of tests on the build in PIXLANE_BUILD, in cmocka's words.
set -euo pipefail
root=$(dirname "$0")/../..
source "$root/tools/python.sh"

if ! python=$(python_with numpy scipy skimage tifffile pytest); then
    printf '[ RUN      ] %s\n[  SKIPPED ] %s\nNo Python has the peers.\n' "${1##*/}" "${1##*/}"
    exit 0
fi
exec "$python" -m pytest --cmocka -q -rs --tb=short -c "$root/pyproject.toml" "$@"
