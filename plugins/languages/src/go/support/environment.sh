# shellcheck shell=sh

tidegate_users_go_modules=${GOMODCACHE:-}
tidegate_go_mark=${TIDEGATE_COPY:-}/.git/own-go-modules
if [ -n "${TIDEGATE_CACHES:-}" ] && [ -e "$tidegate_go_mark" ]; then
    export GOMODCACHE="$TIDEGATE_CACHES/go-modules"
fi

# A confined test cannot download, or write the user's modules. If those lack any, tidegate keeps its own.
# What cannot be had is left for the tests to report.
tidegate_fetch_go_modules() {
    [ -n "${TIDEGATE_CACHES:-}" ] || return 0
    GOPROXY=off go list -deps -test ./... >/dev/null 2>&1 && return
    GOPROXY="file://$(GOMODCACHE=$tidegate_users_go_modules go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
    GOFLAGS="$(go env GOFLAGS) -modcacherw"
    export GOPROXY GOFLAGS GOMODCACHE="$TIDEGATE_CACHES/go-modules"
    go mod download
    go list -e -deps -test ./... >/dev/null
    touch "$tidegate_go_mark"
}
