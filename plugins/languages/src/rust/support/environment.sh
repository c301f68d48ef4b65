# shellcheck shell=sh

if [ -n "${TIDEGATE_COPY:-}" ]; then
    # A folder shared with the checkout would mix the two builds.
    export CARGO_TARGET_DIR="$TIDEGATE_COPY/target"
fi
