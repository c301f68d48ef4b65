//! Go.

mod outline;

use super::Language;
use crate::util::paths::file_name;

pub static LANGUAGE: Language = Language {
    grammars: &[&outline::Go],
    manifests: &["go.mod"],
    is_installed: |path| file_name(path) == "vendor",
    ..Language::NOTHING
};
