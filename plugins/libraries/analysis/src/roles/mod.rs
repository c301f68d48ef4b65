//! What a file is for, by its path. This is the one place that decides it.
//!
//! The conventions that all languages share are here. Each language adds its own, as [`Files`].
//! These functions run over every path of a repository, so they are kept cheap.

mod docs;
mod folders;
mod stated;
mod test_files;

pub use docs::{
    describes_product, is_about_the_past, is_change_note, is_index_page, is_living_doc, is_markdown, is_product_doc,
    is_readme, markdown_globs, prose_globs,
};
pub use test_files::{
    has_inline_tests, is_end_to_end, is_named_as_a_test, is_test, is_test_side, is_type_test, is_unit_test,
    may_hold_tests, test_globs,
};
pub use tidegate_language::Role;

use tidegate_language::Files;
use tidegate_languages::{LANGUAGES, file_patterns, for_path, other};
use tidegate_text::paths;

use folders::{Folders, is_within};

const CONFIG_EXTENSIONS: &[&str] = &[
    "json",
    "jsonc",
    "json5",
    "yml",
    "yaml",
    "toml",
    "ini",
    "cfg",
    "conf",
    "properties",
    "env",
    "tf",
    "tfvars",
    "xml",
    "nix",
];
const CONFIG_FILES: &[&str] = &["Dockerfile", "Containerfile", "Procfile"];
const BUILD_STEMS: &[&str] = &["Makefile", "GNUmakefile", "Justfile", "justfile", "Jenkinsfile", "Taskfile"];
const INDENTED_EXTENSIONS: &[&str] = &["yml", "yaml", "md", "mdx", "rst"];

/// The first rule that fits decides.
pub fn role(path: &str) -> Role {
    let file = PathParts::of(path);
    match stated::role(path) {
        Some(Role::Test) => return test_files::role_among_tests(&file),
        Some(role) => return role,
        None => {}
    }
    if file.is_lock_file() {
        return Role::Lock;
    }
    if file.is_foreign() {
        return Role::Foreign;
    }
    if let Some(role) = test_files::test_role(&file) {
        return role;
    }
    if docs::is_prose(&file) {
        return Role::Doc;
    }
    if file.folders.docs {
        return if file.is_code || file.has_config_extension() { Role::Example } else { Role::Doc };
    }
    if file.folders.examples || has_mark(file.name, |files| files.example_marks) {
        return Role::Example;
    }
    if file.is_tooling() {
        return Role::Tooling;
    }
    if file.is_config() {
        return Role::Config;
    }
    if other::SHELL_EXTENSIONS.contains(&file.extension) && !is_within(path, &["bin", "src"]) {
        return Role::Tooling;
    }
    if file.is_code { Role::Source } else { Role::Asset }
}

pub fn is_source(path: &str) -> bool {
    role(path) == Role::Source
}

/// Whether it is code in any language, whatever its role.
pub fn is_code(path: &str) -> bool {
    is_listed(paths::extension(path), |files| files.extensions)
}

/// Whether a folder's name says that it is not for the project's users.
pub fn is_in_private_folder(path: &str) -> bool {
    const PRIVATE_FOLDERS: [&str; 5] = ["internal", "private", "migrations", "migrate", "alembic"];
    paths::folders(path).any(|folder| PRIVATE_FOLDERS.contains(&folder) || folder.starts_with('_'))
}

/// Whether it only declares types.
pub fn is_declaration_file(path: &str) -> bool {
    has_mark(path, |files| files.declaration_marks)
}

/// Whether its types are erased before it runs.
pub fn has_erased_types(path: &str) -> bool {
    has_mark(path, |files| files.erased_type_marks)
}

pub fn indentation_matters(path: &str) -> bool {
    let extension = paths::extension(path);
    INDENTED_EXTENSIONS.contains(&extension)
        || is_listed(extension, |files| files.indented_extensions)
        || paths::name(path) == "Makefile"
}

/// Files of one family can import each other. Outside the supported languages, each extension is a family.
pub fn family(path: &str) -> &str {
    match for_path(LANGUAGES, path) {
        Some(language) => language.files().family,
        None => paths::extension(path),
    }
}

/// Globs for all files of a path's family. A file that is not code is alone in its family.
pub fn family_globs(path: &str) -> Vec<String> {
    match for_path(LANGUAGES, path) {
        Some(language) => language.files().globs(),
        None if is_code(path) => vec![format!("**/*.{}", paths::extension(path))],
        None => vec![paths::as_glob(path)],
    }
}

pub fn code_globs() -> Vec<String> {
    file_patterns().flat_map(Files::globs).collect()
}

/// Whether any language has the word in one of its lists.
fn is_listed(word: &str, list: impl Fn(&Files) -> &[&str]) -> bool {
    file_patterns().any(|files| list(files).contains(&word))
}

/// Whether the text contains anything from one of any language's lists.
fn has_mark(text: &str, list: impl Fn(&Files) -> &[&str]) -> bool {
    file_patterns().any(|files| list(files).iter().any(|mark| text.contains(mark)))
}

/// A path, taken apart once for all rules.
struct PathParts<'a> {
    path: &'a str,
    name: &'a str,
    stem: &'a str,
    extension: &'a str,
    is_code: bool,
    folders: Folders,
}

impl<'a> PathParts<'a> {
    fn of(path: &'a str) -> Self {
        let name = paths::name(path);
        let extension = paths::extension(name);
        let is_code = is_listed(extension, |files| files.extensions);
        Self { path, name, stem: paths::stem(name), extension, is_code, folders: Folders::of(path) }
    }

    fn is_lock_file(&self) -> bool {
        self.extension == "lock" || (!self.is_code && is_listed(self.name, |files| files.lock_files))
    }

    fn is_foreign(&self) -> bool {
        self.folders.foreign || self.is_generated()
    }

    fn is_generated(&self) -> bool {
        let without_extension = self.name.rsplit_once(['.']).map_or("", |(start, _)| start);
        let mut infixes = paths::split(without_extension, '.').skip(1);
        infixes.any(|infix| matches!(infix, "min" | "pb" | "generated" | "gen"))
            || self.name.contains("_generated.")
            || has_mark(self.name, |files| files.generated_marks)
    }

    fn is_tooling(&self) -> bool {
        self.folders.tooling
            || BUILD_STEMS.contains(&self.stem)
            || is_listed(self.stem, |files| files.build_stems)
            || is_listed(self.name, |files| files.build_files)
            || self.name.contains(".bench.")
            || (other::MIGRATION_EXTENSIONS.contains(&self.extension) && is_within(self.path, &["migrations"]))
    }

    fn is_config(&self) -> bool {
        let is_config_name = |name| CONFIG_FILES.contains(&name) || is_listed(name, |files| files.config_files);
        let mut prefixes = file_patterns().flat_map(|files| files.config_prefixes);
        self.name.starts_with('.')
            || is_config_name(self.name)
            || is_config_name(self.stem)
            || (!self.is_code && prefixes.any(|prefix| self.name.starts_with(prefix)))
            || self.has_config_extension()
            || (self.name.contains(".config.") && !is_within(self.path, &["src"]))
    }

    fn has_config_extension(&self) -> bool {
        CONFIG_EXTENSIONS.contains(&self.extension) || is_listed(self.extension, |files| files.config_extensions)
    }
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;

    #[test]
    fn paths_have_their_usual_roles() {
        let cases = [
            ("src/build/plan.ts", Source),
            ("src/latest.py", Source),
            ("src/app.config.ts", Source),
            ("src/requirements.py", Source),
            ("bin/start.sh", Source),
            ("src/commands/test.js", Source),
            ("test.js", Test),
            ("db/report.sql", Source),
            ("pkg/cart_test.go", Test),
            ("test/cart.js", Test),
            ("shop/tests.py", Test),
            ("src/CartTest.java", Test),
            ("src/cart.cy.ts", Test),
            ("test/helper.js", TestSupport),
            ("tests/cart.py", TestSupport),
            ("conftest.py", TestSupport),
            ("testdata/cart_test.go", TestSupport),
            ("tests/fixtures/a/README.md", TestSupport),
            ("docs/.vitepress/config.ts", Example),
            ("src/Cart.stories.tsx", Example),
            ("docs/logo.png", Doc),
            ("LICENSE", Doc),
            ("vite.config.ts", Config),
            ("Dockerfile.dev", Config),
            (".env.example", Config),
            ("setup.py", Config),
            ("requirements-dev.txt", Config),
            ("go.mod", Config),
            ("build/bundle.js", Tooling),
            ("build.rs", Tooling),
            ("release.sh", Tooling),
            ("db/migrations/1.sql", Tooling),
            (".github/workflows/ci.yml", Tooling),
            ("poetry.lock", Lock),
            ("go.sum", Lock),
            ("api/shop.pb.go", Foreign),
            ("api/shop_pb2.py", Foreign),
            ("vendor/cart_test.go", Foreign),
            ("node_modules/a/index.js", Foreign),
            ("test/bundle.min.js", Foreign),
            ("public/site.css", Asset),
        ];
        for (path, wanted) in cases {
            assert_eq!(role(path), wanted, "{path}");
            assert_eq!(is_test(path), wanted == Test, "{path}");
        }
    }

    #[test]
    fn a_family_is_a_language_or_else_an_extension() {
        for (path, wanted, globs) in [
            ("a/cart.pyi", "py", &["**/*.py", "**/*.pyi"][..]),
            ("a/cart.rb", "rb", &["**/*.rb"]),
            ("a/[id].css", "css", &["a/\\[id\\].css"]),
        ] {
            assert_eq!(family(path), wanted);
            assert_eq!(family_globs(path), globs);
        }
    }
}
