//! What a file is for, by its path.

use crate::{paths, words};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Code that ships.
    Source,
    /// A file of test cases.
    Test,
    /// Fixtures, snapshots and helpers.
    TestSupport,
    Doc,
    /// Sample code, and the code of a docs site.
    Example,
    Config,
    Lock,
    /// Generated or vendored.
    Foreign,
    /// Builds, CI and benchmarks.
    Tooling,
    /// Templates, styles, data and media.
    Asset,
}

const CODE: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro py pyi go rs rb java kt kts scala cs fs swift m mm \
    c h cc cpp cxx hpp php ex exs erl hs ml lua pl r dart zig clj nim sh bash sql";
const PROSE: &str = "md mdx markdown rst adoc";
const SETTINGS: &str =
    "json jsonc json5 yml yaml toml ini cfg conf properties env tf tfvars gradle xml nix csproj gemspec";
const LOCKS: &str =
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum bun.lockb packages.lock.json";
const CONFIG_FILES: &str =
    "Dockerfile Containerfile Procfile Gemfile Pipfile go.mod go.work setup.py requirements.txt MANIFEST.in";
const TOOL_FILES: &str = "Makefile GNUmakefile Justfile justfile Rakefile Jenkinsfile Taskfile CMakeLists gulpfile Gruntfile noxfile magefile";
const PROJECT_PAPERS: &str =
    "readme license licence copying notice authors contributors changelog changes history news contributing";
const RECORD_NAMES: &str = "changelog changes history news releases release-notes release_notes releasenotes";
const RECORD_FOLDERS: &str =
    "blog posts _posts news releases changelog changelogs .changeset .changes adr adrs rfcs archive";
const HOUSE_RULES: &str = "agents claude gemini code_of_conduct code-of-conduct contributing governance license licence security \
    sponsors maintainers authors codeowners support pull_request_template";

/// Whether a space-separated list has the word.
pub fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|item| item == word && !word.is_empty())
}

pub fn role(path: &str) -> Role {
    let (name, stem, extension) = (paths::name(path), paths::stem(path), paths::extension(path));
    let within = |list: &str| paths::folders(path).any(|folder| among(list, folder));
    // `src/build/` is product code and `build/` is not.
    let outside_source = |list: &str| {
        paths::folders(path)
            .take_while(|folder| !among("src lib app internal pkg", folder))
            .any(|folder| among(list, folder))
    };
    let top = paths::folders(path).next().unwrap_or_default();
    let is_code = among(CODE, extension);
    let generated =
        [".min.", ".pb.", "_pb2", ".generated.", ".gen.", "_generated.", "_gen.go"].iter().any(|it| name.contains(it));
    let tool_file = among(TOOL_FILES, stem) || name == "build.rs" || name.contains(".bench.");
    let tool_folder = top.starts_with('.') && top != ".tidegate"
        || outside_source("scripts script benchmarks benchmark benches bench perf")
        || among("build tools tooling hack ci xtask packaging", top);
    let config_file = name.starts_with('.')
        || among(CONFIG_FILES, name)
        || among(CONFIG_FILES, stem)
        || name.starts_with("requirements") && !is_code;
    if extension == "lock" || among(LOCKS, name) {
        Role::Lock
    } else if within("node_modules vendor _vendor vendored third_party __generated__ .yarn")
        || outside_source("dist generated")
        || generated
    {
        Role::Foreign
    } else if let Some(role) = test_role(path, is_code) {
        role
    } else if among(PROSE, extension) || !is_code && among(PROJECT_PAPERS, &stem.to_lowercase()) {
        Role::Doc
    } else if outside_source("docs doc documentation website") {
        if is_code || among(SETTINGS, extension) { Role::Example } else { Role::Doc }
    } else if outside_source("examples example samples demo demos playground sandbox") || name.contains(".stories.") {
        Role::Example
    } else if tool_file || tool_folder || within("migrations") && extension == "sql" {
        Role::Tooling
    } else if config_file || among(SETTINGS, extension) || name.contains(".config.") && !within("src") {
        Role::Config
    } else if among("sh bash", extension) && !within("bin src") {
        Role::Tooling
    } else if is_code {
        Role::Source
    } else {
        Role::Asset
    }
}

fn test_role(path: &str, is_code: bool) -> Option<Role> {
    let (name, stem) = (paths::name(path), paths::stem(path));
    let infix = name.split('.').skip(1).any(|part| among("test tests spec test-d tst e2e e2e-spec cy", part));
    let affix = stem.starts_with("test_") || ["_test", "_tests", "_spec"].iter().any(|end| stem.ends_with(end));
    let class = (stem.ends_with("Test") || stem.ends_with("Tests"))
        && among("java kt cs php swift scala", paths::extension(path));
    let support = |folder: &str| {
        among("fixtures fixture testdata snapshots mocks helpers support utils", folder.trim_matches('_'))
    };
    let test_folder =
        |folder: &str| words::parts(folder).iter().any(|part| among("test tests spec specs e2e cypress", part));
    let in_data = paths::folders(path).any(|it| among("fixtures testdata __snapshots__ __mocks__ __fixtures__", it));
    if is_code && !in_data && (infix || affix || class || among("tests.rs tests.py", name)) {
        return Some(Role::Test);
    }
    if !in_data && !paths::folders(path).any(test_folder) {
        return (name == "conftest.py" || name.ends_with(".snap") || name.ends_with(".bru"))
            .then_some(Role::TestSupport);
    }
    // These runners go by name alone; the others run whatever is in a test folder.
    let unnamed_runs = is_code && !among("py go rb java", paths::extension(path));
    let helper = words::parts(stem)
        .iter()
        .any(|part| among("helper helpers util utils setup fixture fixtures common mod config mock", part));
    Some(if unnamed_runs && !in_data && !helper && !paths::folders(path).any(support) {
        Role::Test
    } else {
        Role::TestSupport
    })
}

pub fn is_test_side(path: &str) -> bool {
    matches!(role(path), Role::Test | Role::TestSupport)
}

/// A test that only the type checker runs.
pub fn is_type_test(path: &str) -> bool {
    let marked = paths::name(path).split('.').any(|part| among("test-d tst spec-d", part));
    marked || is_test_side(path) && paths::folders(path).any(|folder| among("types test-dts test-d", folder))
}

/// A test that drives a browser.
pub fn is_end_to_end(path: &str) -> bool {
    let marked = path.split(['/', '.']).any(|part| among("e2e playwright cypress cy", part));
    marked && is_test_side(path)
}

/// Markdown that is meant to stay true: no fixture, changelog or blog.
pub fn is_living_doc(path: &str) -> bool {
    let is_record = among(RECORD_NAMES, &paths::stem(path).to_lowercase())
        || paths::folders(path).any(|it| among(RECORD_FOLDERS, it));
    among("md mdx markdown", paths::extension(path)) && role(path) == Role::Doc && !is_record
}

/// A living doc about the product, not about working on it.
pub fn is_product_doc(path: &str) -> bool {
    let hidden = paths::folders(path).any(|folder| folder.starts_with('.') || folder == "versioned_docs");
    is_living_doc(path) && !hidden && !among(HOUSE_RULES, &paths::stem(path).to_lowercase())
}

/// Files of one family can import each other.
pub fn family(path: &str) -> &str {
    match paths::extension(path) {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => "js",
        "pyi" => "py",
        other => other,
    }
}

/// Globs for all files of a path's family.
pub fn family_globs(path: &str) -> Vec<String> {
    let family = family(path);
    let known = CODE.split(' ').filter(|extension| self::family(&format!("x.{extension}")) == family);
    let mut globs: Vec<String> = known.map(|extension| format!("**/*.{extension}")).collect();
    globs.extend(globs.is_empty().then(|| paths::as_glob(path)));
    globs
}

pub fn code_globs() -> Vec<String> {
    CODE.split(' ').map(|extension| format!("**/*.{extension}")).collect()
}

/// Where tests and their data may be written.
pub fn test_globs() -> Vec<String> {
    let folders = "**/{test,tests,spec,specs,e2e,__tests__,__snapshots__,__mocks__,testdata,*-tests}/**";
    [folders, "**/*.{test,spec,e2e,e2e-spec,test-d}.*", "**/*_{test,spec}.*", "**/test_*.*", "**/tests.{py,rs}"]
        .map(String::from)
        .into()
}

pub fn markdown_globs() -> Vec<String> {
    ["**/*.md", "**/*.mdx", "**/*.markdown"].map(String::from).into()
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;

    #[test]
    fn paths_have_their_usual_roles() {
        let cases = [
            ("src/build/plan.ts", Source),
            ("build/bundle.js", Tooling),
            ("src/latest.py", Source),
            ("pkg/cart_test.go", Test),
            ("test/cart.js", Test),
            ("test/helper.js", TestSupport),
            ("tests/conftest.py", TestSupport),
            ("tests/fixtures/a/README.md", TestSupport),
            ("docs/.vitepress/config.ts", Example),
            ("docs/logo.png", Doc),
            ("LICENSE", Doc),
            ("vite.config.ts", Config),
            ("Dockerfile.dev", Config),
            (".env.example", Config),
            (".github/workflows/ci.yml", Tooling),
            ("poetry.lock", Lock),
            ("api/shop.pb.go", Foreign),
            ("public/site.css", Asset),
        ];
        for (path, wanted) in cases {
            assert_eq!(role(path), wanted, "{path}");
        }
    }
}
