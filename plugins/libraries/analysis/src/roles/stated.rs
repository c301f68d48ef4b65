//! The roles that a project states itself: in `[paths]`, and with `linguist-generated` in `.gitattributes`.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use tidegate_language::Role;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report;

/// A later one outranks an earlier one.
const KEYS: [(&str, Role); 5] = [
    ("source", Role::Source),
    ("docs", Role::Doc),
    ("examples", Role::Example),
    ("tests", Role::Test),
    ("generated", Role::Foreign),
];

pub fn role(path: &str) -> Option<Role> {
    // Outside a component there is no repository to ask.
    static ROLES: LazyLock<HashMap<String, Role>> =
        LazyLock::new(|| if cfg!(target_arch = "wasm32") { read() } else { HashMap::new() });
    if ROLES.is_empty() { None } else { ROLES.get(path).copied() }
}

fn read() -> HashMap<String, Role> {
    let mut roles = HashMap::new();
    let mut assign = |globs: &[String], role| {
        if !globs.is_empty() {
            for tree in [Tree::Base, Tree::Draft] {
                roles.extend(repo::files(tree, globs).into_iter().map(|path| (path, role)));
            }
        }
    };
    assign(&generated_globs(&repo::text(Tree::Head, ".gitattributes").unwrap_or_default()), Role::Foreign);
    let stated: BTreeMap<String, Vec<String>> = report::param_as("paths").unwrap_or_default();
    for (key, role) in KEYS {
        let globs = stated.get(key).into_iter().flatten();
        // A folder's name stands for all that is in it.
        assign(&globs.flat_map(|glob| [glob.clone(), format!("{glob}/**")]).collect::<Vec<_>>(), role);
    }
    roles
}

fn generated_globs(attributes: &str) -> Vec<String> {
    let mut globs = Vec::new();
    for line in attributes.lines() {
        let mut fields = line.split_whitespace();
        let Some(pattern) = fields.next() else { continue };
        let is_plain = !pattern.contains(['#', '"', '[', '{', '}', '\\']);
        if is_plain && fields.any(|field| matches!(field, "linguist-generated" | "linguist-generated=true")) {
            let is_anchored = pattern.contains('/');
            globs.push(if is_anchored { pattern.trim_start_matches('/').into() } else { format!("**/{pattern}") });
        }
    }
    globs
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_is_marked_as_generated_counts() {
        let attributes = "*.pb.ts text linguist-generated\n/api/** linguist-generated=true\nkept/* -linguist-generated\n# a linguist-generated";
        assert_eq!(super::generated_globs(attributes), ["**/*.pb.ts", "api/**"]);
    }
}
