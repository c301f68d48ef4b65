//! Rust.

mod items;
mod macros;
mod outline;
mod paths;
mod resolve;

use super::Language;

pub static LANGUAGE: Language = Language {
    grammars: &[&outline::Rust],
    manifests: &["Cargo.toml"],
    replaceable_folders: &["target"],
    build_caches: &["target"],
    ..Language::NOTHING
};

#[cfg(test)]
mod tests {
    use crate::syntax::samples::outline_of;

    #[test]
    fn outline() {
        insta::assert_snapshot!(outline_of("cart.rs", include_str!("sample.rs.txt")));
    }
}
