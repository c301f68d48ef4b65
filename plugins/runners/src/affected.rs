//! The tests that a change can affect.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::CHORE;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles::{self, Role, among};
use tidegate_analysis::{paths, words};
use tidegate_sdk::repo::{self, Matching, Tree};

const MANIFESTS: [(&str, &str); 4] = [
    (
        "js",
        "package package-lock npm-shrinkwrap pnpm-lock pnpm-workspace yarn bun tsconfig vite vitest jest babel .babelrc",
    ),
    ("py", "pyproject setup poetry uv requirements pytest tox conftest"),
    ("go", "go"),
    ("rs", "Cargo"),
];

pub fn tests(change: &Change) -> Vec<String> {
    let is_code = |file: &&File| matches!(file.role, Role::Source | Role::Test | Role::TestSupport) && !file.is(CHORE);
    let code: Vec<&File> = change.files.iter().filter(is_code).collect();
    // What such a file changes cannot be traced through imports, so all tests under it count.
    let governing: Vec<(&str, &str)> =
        change.files.iter().filter_map(|file| Some((governed_family(file)?, paths::folder(file.path())))).collect();
    let examples =
        code.iter().map(|file| file.path().to_string()).chain(governing.iter().map(|it| format!("x.{}", it.0)));
    let globs = words::distinct(
        examples
            .filter(|it| roles::code_globs().contains(&format!("**/*.{}", paths::extension(it))))
            .flat_map(|it| roles::family_globs(&it)),
    );
    if globs.is_empty() {
        return Vec::new();
    }
    let mut all = repo::files(Tree::Head, &globs);
    all.retain(|path| roles::role(path) == Role::Test && roles::family(path) != "rs");
    if code.iter().any(|file| roles::family(file.path()) == "rs") || governing.iter().any(|it| it.0 == "rs") {
        all.extend(
            repo::search(Tree::Head, &["test".into()], Matching::Exact, &["**/*.rs".into()])
                .into_iter()
                .map(|file| file.path),
        );
    }

    let changed: Vec<String> =
        code.iter().flat_map(|file| [file.path(), file.diff.base_path()]).map(String::from).collect();
    let mut found = Modules::new(Tree::Head).dependents(&changed, &all);
    if code.iter().any(|file| file.is_deleted() || file.diff.old_path.is_some()) {
        found.extend(Modules::new(Tree::Base).dependents(&changed, &all));
    }
    let governed = |test: &&String| {
        governing.iter().any(|(family, folder)| roles::family(test) == *family && paths::is_under(test, folder))
    };
    // A crate is built as one, and a language without a parser has only its names to go by.
    let untraceable = |test: &&String| {
        code.iter().any(|file| match roles::family(file.path()) {
            "rs" => {
                roles::family(test) == "rs"
                    && crate::nearest(test, &["Cargo.toml"]) == crate::nearest(file.path(), &["Cargo.toml"])
            }
            "js" | "py" | "go" => false,
            _ => paths::name(test).to_lowercase().contains(&paths::stem(file.path()).to_lowercase()),
        })
    };
    found.extend(all.iter().filter(|test| governed(test) || untraceable(test)).cloned());
    found.sort();
    found.dedup();
    found
}

fn governed_family(file: &File) -> Option<&'static str> {
    let stem = paths::stem(file.path());
    let governs = matches!(file.role, Role::Config | Role::Lock) || stem == "conftest";
    MANIFESTS.iter().find(|(_, stems)| governs && among(stems, stem)).map(|it| it.0)
}
