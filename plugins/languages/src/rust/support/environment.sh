# shellcheck shell=sh

if [ -n "${TIDEGATE_COPY:-}" ]; then
    # A folder shared with the checkout would mix the two builds.
    export CARGO_TARGET_DIR="$TIDEGATE_COPY/target"
fi

tidegate_users_cargo=${CARGO_HOME:-$HOME/.cargo}
tidegate_cargo_mark=${TIDEGATE_COPY:-}/.git/own-crates
if [ -n "${TIDEGATE_CACHES:-}" ] && [ -e "$tidegate_cargo_mark" ]; then
    export CARGO_HOME="$TIDEGATE_CACHES/cargo"
fi

# A confined test cannot download, or write the user's crates. If those lack any, tidegate keeps its own.
# What cannot be had is left for the tests to report.
tidegate_fetch_crates() {
    [ -n "${TIDEGATE_CACHES:-}" ] || return 0
    tidegate_host=$(rustc -vV | sed -n 's/^host: //p')
    cargo fetch --offline --target "$tidegate_host" 2>/dev/null && return
    export CARGO_HOME="$TIDEGATE_CACHES/cargo"
    mkdir -p "$CARGO_HOME"
    for tidegate_name in config.toml config credentials.toml; do
        if [ -e "$tidegate_users_cargo/$tidegate_name" ]; then
            ln -sf "$tidegate_users_cargo/$tidegate_name" "$CARGO_HOME/"
        fi
    done
    if cargo fetch --target "$tidegate_host"; then
        touch "$tidegate_cargo_mark"
    fi
}
