//! Rust.

mod items;
mod macros;
mod outline;
mod paths;
mod resolve;

use super::{Language, MovedFolder, RegistrySettings};

pub static LANGUAGE: Language = Language {
    grammars: &[&outline::Rust],
    manifests: &["Cargo.toml"],
    replaceable_folders: &["target"],
    build_caches: &["target"],
    moved_folders: &[MovedFolder { usual: ".cargo", variable: "CARGO_HOME" }],
    registry_settings: &[RegistrySettings::at(".cargo/credentials.toml"), RegistrySettings::at(".cargo/credentials")],
    registry_variables: &["CARGO_REGISTRIES_*"],
    tools_in_home: &["cargo", "rustup"],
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
