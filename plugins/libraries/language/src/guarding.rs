//! The ways in which a change can make a language's tests or checkers ask for less.

use tidegate_sdk::workspace::Edit;

use crate::Language;

pub trait Guarding: Language {
    /// How the names of the settings start that the product is built from. Their older versions would not fit the new
    /// source, so they are never put back.
    fn build_settings(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a changed file is one of those, and can also leave tests out.
    fn can_leave_out_tests(&self, _path: &str) -> bool {
        false
    }

    /// A manifest that says both what the product is and how it is checked.
    fn mixed_manifest(&self) -> Option<MixedManifest> {
        None
    }

    /// Text at the head of a case that runners report as passed when it fails.
    fn must_fail_marks(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a second test of one name silently takes the place of the first.
    fn redefinition_replaces(&self) -> bool {
        false
    }
}

pub struct MixedManifest {
    pub name: &'static str,
    /// The edit that puts back only how it is checked. None if that has not changed.
    pub with_older_settings: fn(&str) -> Option<Edit>,
}

/// The ways to turn a language's checkers off.
pub trait Silencing: Language {
    /// What turns a checker off for a line or a file.
    fn silencing_marks(&self) -> &'static [&'static str];

    /// How the names of the files start that say what is checked, and how strictly.
    fn checker_settings(&self) -> &'static [&'static str];

    /// Manifests that hold such settings among much else.
    fn manifests_with_settings(&self) -> &'static [&'static str] {
        &[]
    }

    /// The names of checkers, by which a line of any such manifest is known for a setting.
    fn setting_words(&self) -> &'static [&'static str] {
        &[]
    }
}
