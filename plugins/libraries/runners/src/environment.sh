# shellcheck shell=sh
# Read by each command that tidegate builds for a project, from the repository's root. Each language's code follows.

tidegate_root=$PWD
tidegate_folder_hooks=

# Goes to a folder. On the way down from the root, each language puts what is installed in each folder on PATH.
tidegate_enter() {
    tidegate_folder=$tidegate_root
    tidegate_rest=${1:+$1/}
    while :; do
        for tidegate_hook in $tidegate_folder_hooks; do
            "$tidegate_hook" "$tidegate_folder"
        done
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

# Moves the lent env files into the copy's git directory (aside), or back to their places (back).
tidegate_move_lent_files() {
    [ -n "${TIDEGATE_LENT:-}" ] || return 0
    printf '%s\n' "$TIDEGATE_LENT" | while IFS= read -r tidegate_lent; do
        tidegate_aside=$TIDEGATE_COPY/.git/lent/$tidegate_lent
        if [ "$1" = aside ]; then
            mkdir -p "${tidegate_aside%/*}" && mv "$TIDEGATE_COPY/$tidegate_lent" "$tidegate_aside"
        else
            mv "$tidegate_aside" "$TIDEGATE_COPY/$tidegate_lent"
        fi || exit
    done
}
