//! How a change reaches Rust's tests. A crate is built as one, and the examples in its comments are tests too.

use tidegate_language::affecting::{Affecting, Packages, Reach};
use tidegate_language::files::{Role, RoleOf};
use tidegate_language::project_files::nearest;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;
use toml::{Table, Value};

use super::{CARGO_MANIFEST, Rust};

static REACH: Reach = Reach {
    project_files: &[CARGO_MANIFEST],
    project_order: 30,
    packages: Some(Packages { manifest: CARGO_MANIFEST, lock_file: "Cargo.lock", affected_by }),
    case_words: &["test"],
    ..Reach::NONE
};

impl Affecting for Rust {
    fn reach(&self) -> &'static Reach {
        &REACH
    }
}

struct Crate {
    dir: String,
    name: String,
    dependencies: Vec<String>,
}

/// The folder of a file's crate, and of each crate that depends on it.
fn affected_by(path: &str, role_of: RoleOf) -> Vec<String> {
    let Some(own_dir) = nearest(Tree::Head, path, &[CARGO_MANIFEST]) else { return Vec::new() };
    let mut others = crates_around(own_dir, role_of);
    // A workspace's own files concern all the crates in it.
    let is_shared = paths::folder(path) == own_dir && paths::extension(path) != "rs";
    let is_own =
        |candidate: &mut Crate| candidate.dir == own_dir || (is_shared && paths::is_under(&candidate.dir, own_dir));
    let mut affected: Vec<Crate> = others.extract_if(.., is_own).collect();
    loop {
        let uses_affected = |user: &mut Crate| affected.iter().any(|used| user.dependencies.contains(&used.name));
        let users: Vec<Crate> = others.extract_if(.., uses_affected).collect();
        if users.is_empty() {
            return affected.into_iter().map(|found| found.dir).collect();
        }
        affected.extend(users);
    }
}

/// The crate in `own_dir`, and the others whose tests the project runs.
fn crates_around(own_dir: &str, role_of: RoleOf) -> Vec<Crate> {
    let mut manifests = repo::files(Tree::Head, &[format!("**/{CARGO_MANIFEST}")]);
    manifests.retain(|path| {
        paths::folder(path) == own_dir || !matches!(role_of(path), Role::Foreign | Role::TestSupport | Role::Example)
    });
    let mut crates = Vec::new();
    for (path, text) in manifests.iter().zip(repo::read(Tree::Head, &manifests)) {
        let manifest: Table = text.unwrap_or_default().parse().unwrap_or_default();
        let Some(name) = manifest.get("package").and_then(|package| package.get("name")?.as_str()) else { continue };
        let dir = paths::folder(path);
        // Such a crate, for fuzzing or benchmarks, is kept out of the project's own test runs.
        let is_inner_workspace = manifest.contains_key("workspace") && dir != own_dir && paths::is_under(path, own_dir);
        if !is_inner_workspace {
            crates.push(Crate { dir: dir.into(), name: name.into(), dependencies: dependencies(&manifest) });
        }
    }
    crates
}

fn dependencies(manifest: &Table) -> Vec<String> {
    let mut names = Vec::new();
    for list in ["dependencies", "dev-dependencies", "build-dependencies"] {
        let Some(list) = manifest.get(list).and_then(Value::as_table) else { continue };
        for (key, dependency) in list {
            let renamed_package = dependency.get("package").and_then(Value::as_str);
            names.push(renamed_package.unwrap_or(key).into());
        }
    }
    names
}
