//! How a change reaches JavaScript's tests.

use tidegate_language::Language;
use tidegate_language::affecting::{Affecting, Reach};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::{ArgumentKind, Call};
use tidegate_text::paths;

use super::JavaScript;
use super::package_json::{self, MANIFEST};

static REACH: Reach = Reach {
    project_files: &[MANIFEST],
    project_order: 10,
    case_words: &["test", "it", "describe"],
    unread_settings: &[".prettier", ".eslint", ".npmignore"],
    runner_config_marks: &["jest", "mocha"],
    builtin_prefix: Some("node:"),
    own_import_starts: &["./", "../", "@/", "~", "#"],
    program_starters: &["child_process", "execa", "cross-spawn", "tinyexec"],
    loaders: &["proxyquire"],
    loads_untraced_code: Some(loads_untraced_code),
    ..Reach::NONE
};

impl Affecting for JavaScript {
    fn reach(&self) -> &'static Reach {
        &REACH
    }

    fn set_up_globs(&self) -> Vec<String> {
        self.files().globs()
    }

    fn own_packages(&self) -> Vec<String> {
        let mut names = Vec::new();
        for path in repo::files(Tree::Head, &[format!("**/{MANIFEST}")]) {
            let manifest = package_json::read(Tree::Head, paths::folder(&path)).unwrap_or_default();
            names.extend(manifest["name"].as_str().map(String::from));
        }
        names
    }
}

fn loads_untraced_code(call: &Call, traced: &[&str]) -> bool {
    match (call.receiver.as_str(), call.name.as_str()) {
        ("import.meta", "glob") => true,
        ("", "require" | "import") => {
            let Some(argument) = call.arguments.first() else { return false };
            argument.kind != ArgumentKind::Text || !traced.contains(&argument.value.as_str())
        }
        _ => false,
    }
}
