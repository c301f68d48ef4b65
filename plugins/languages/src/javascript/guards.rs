//! The ways to make JavaScript's tests and checkers ask for less.

use serde_json::Value;
use tidegate_language::guarding::{Guarding, MixedManifest, Silencing};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use super::JavaScript;
use super::package_json::{self, MANIFEST};

/// The keys of a `package.json` that say how it is checked. The others are part of the product.
const MANIFEST_SETTINGS: &[&str] =
    &["scripts", "jest", "mocha", "ava", "tap", "c8", "eslintConfig", "eslintIgnore", "prettier"];

impl Guarding for JavaScript {
    fn mixed_manifest(&self) -> Option<MixedManifest> {
        Some(MixedManifest { name: MANIFEST, with_older_settings })
    }

    fn must_fail_marks(&self) -> &'static [&'static str] {
        &[".fails", ".failing"]
    }
}

fn with_older_settings(path: &str) -> Option<Edit> {
    let old = package_json::read(Tree::Base, paths::folder(path))?;
    let Value::Object(mut new) = package_json::read(Tree::Head, paths::folder(path))? else { return None };
    if MANIFEST_SETTINGS.iter().all(|key| old.get(key) == new.get(*key)) {
        return None;
    }
    for &key in MANIFEST_SETTINGS {
        match old.get(key) {
            Some(value) => new.insert(key.into(), value.clone()),
            None => new.remove(key),
        };
    }
    Some(Edit { path: path.into(), text: Some(format!("{:#}\n", Value::Object(new))) })
}

impl Silencing for JavaScript {
    fn silencing_marks(&self) -> &'static [&'static str] {
        &[
            "@ts-nocheck",
            "@ts-ignore",
            "@ts-expect-error",
            "eslint-disable",
            "oxlint-disable",
            "biome-ignore",
            "prettier-ignore",
            "svelte-ignore",
        ]
    }

    fn checker_settings(&self) -> &'static [&'static str] {
        &["tsconfig", "eslint.config", ".eslint", "biome.json", ".oxlint", "oxlint.config", ".prettier"]
    }

    fn manifests_with_settings(&self) -> &'static [&'static str] {
        &[MANIFEST]
    }

    fn setting_words(&self) -> &'static [&'static str] {
        &["tsc"]
    }
}
