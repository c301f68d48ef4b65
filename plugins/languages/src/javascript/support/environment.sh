# shellcheck shell=sh

if [ -n "${TIDEGATE_COPY:-}" ]; then
    # pnpm would take the copied dependencies for outdated ones, and install them again.
    export pnpm_config_verify_deps_before_run=false npm_config_verify_deps_before_run=false
fi

tidegate_use_node_modules() {
    PATH="$1/node_modules/.bin:$PATH"
}
tidegate_folder_hooks="$tidegate_folder_hooks tidegate_use_node_modules"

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
