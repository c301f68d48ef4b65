# shellcheck shell=sh
# Read by each command that tidegate builds for a project, from the repository's root.

tidegate_root=$PWD

if [ -n "${TIDEGATE_COPY:-}" ]; then
    # A folder shared with the checkout would mix the two builds.
    export CARGO_TARGET_DIR="$TIDEGATE_COPY/target"
    # Bytecode is checked by size and second, which a changed file can share with its original.
    export PYTHONDONTWRITEBYTECODE=1
    export POETRY_VIRTUALENVS_IN_PROJECT=true
    # pnpm would take the copied dependencies for outdated ones, and install them again.
    export pnpm_config_verify_deps_before_run=false npm_config_verify_deps_before_run=false
fi

# Uses a Python virtual environment, if there is one at that path.
tidegate_activate() {
    if [ -x "$1/bin/python" ]; then
        export VIRTUAL_ENV="$1" PATH="$1/bin:$PATH"
    fi
}

# Goes to a folder, with the programs that are installed in it and above it on PATH.
tidegate_enter() {
    tidegate_folder=$tidegate_root
    tidegate_rest=${1:+$1/}
    while :; do
        PATH="$tidegate_folder/node_modules/.bin:$PATH"
        for tidegate_mark in "$tidegate_folder"/*/pyvenv.cfg; do
            tidegate_activate "${tidegate_mark%/*}"
        done
        tidegate_activate "$tidegate_folder/.venv"
        [ -n "$tidegate_rest" ] || break
        tidegate_folder=$tidegate_folder/${tidegate_rest%%/*}
        tidegate_rest=${tidegate_rest#*/}
    done
    cd "$tidegate_folder" || exit 125
}

# Runs a line so that a failure before a pipe is not hidden. Debian's sh cannot do that.
tidegate_with_pipefail() {
    # shellcheck disable=SC3040
    if (set -o pipefail) 2>/dev/null; then
        set -o pipefail
        eval "$1"
    else
        bash -o pipefail -c "$1"
    fi
}

# Runs a package manager, and takes away all else that its scripts made, which would go stale.
tidegate_install_packages() {
    tidegate_before=$(git ls-files --others --directory)
    "$@" || return
    git -c core.quotePath=false ls-files --others --directory | while IFS= read -r tidegate_made; do
        case $tidegate_made in
            *node_modules/ | .yarn/* | .pnp.*) ;;
            *) printf '%s\n' "$tidegate_before" | grep -qxF -- "$tidegate_made" || rm -rf -- "$tidegate_made" ;;
        esac
    done
}
