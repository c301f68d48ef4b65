//! Go.

mod declarations;
mod outline;
mod resolve;

use super::{Cache, Language};
use crate::util::paths::file_name;

pub static LANGUAGE: Language = Language {
    grammars: &[&outline::Go],
    manifests: &["go.mod"],
    is_installed: |path| file_name(path) == "vendor",
    caches: &[
        Cache { folder: "go-build", variable: "GOCACHE" },
        Cache { folder: "golangci-lint", variable: "GOLANGCI_LINT_CACHE" },
        Cache { folder: "staticcheck", variable: "STATICCHECK_CACHE" },
    ],
    registry_variables: &["GOPROXY", "GOAUTH"],
    tools_in_home: &["go", "goenv", "gvm"],
    ..Language::NOTHING
};

#[cfg(test)]
mod tests {
    use crate::syntax::samples::outline_of;

    #[test]
    fn outline() {
        insta::assert_snapshot!(outline_of("cart.go", include_str!("sample.go.txt")));
    }
}
