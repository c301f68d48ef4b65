# shellcheck shell=sh

if [ -n "${TIDEGATE_COPY:-}" ]; then
    # Bytecode is checked by size and second, which a changed file can share with its original.
    export PYTHONDONTWRITEBYTECODE=1
    export POETRY_VIRTUALENVS_IN_PROJECT=true
fi

# Uses a virtual environment, if there is one at that path.
tidegate_activate() {
    if [ -x "$1/bin/python" ]; then
        export VIRTUAL_ENV="$1" PATH="$1/bin:$PATH"
        # `uv run` would build the project again, and a confined test cannot download what that takes.
        [ -z "${TIDEGATE_CACHES:-}" ] || export UV_NO_SYNC=1
    fi
}

tidegate_activate_all_in() {
    for tidegate_mark in "$1"/*/pyvenv.cfg; do
        tidegate_activate "${tidegate_mark%/*}"
    done
    tidegate_activate "$1/.venv"
}
tidegate_folder_hooks="$tidegate_folder_hooks tidegate_activate_all_in"
