# shellcheck shell=bash
# Finds or installs the tools that building and testing need, in a private folder.

TOOLS=${TIDEGATE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tidegate-dev}
WASM_RUST=1.96.0

# Prints the bin folder of a Rust that builds the committed components.
wasm_toolchain() {
    local rustc conda=$TOOLS/rust-$WASM_RUST
    for rustc in rustc "$conda/bin/rustc"; do
        if [[ $("$rustc" --version 2>/dev/null) == "rustc $WASM_RUST "* &&
            -d $("$rustc" --print target-libdir --target wasm32-unknown-unknown) ]]; then
            echo "$("$rustc" --print sysroot)/bin"
            return
        fi
    done
    if command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$conda" --channel conda-forge \
            "rust=$WASM_RUST" "rust-std-wasm32-unknown-unknown=$WASM_RUST" >&2 || return
        echo "$conda/bin"
    else
        rustup toolchain install "$WASM_RUST" --profile minimal --target wasm32-unknown-unknown >&2 || return
        dirname "$(rustup which --toolchain "$WASM_RUST" rustc)"
    fi
}
