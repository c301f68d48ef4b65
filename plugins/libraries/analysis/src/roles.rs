//! What a file is for, by its path.

use std::cell::RefCell;

use tidegate_text::{paths, words};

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

/// Whether a space-separated list has the word. It scans the list, so what runs for every path uses `matches!`.
pub fn among(list: &str, word: &str) -> bool {
    !word.is_empty() && list.as_bytes().split(|byte| *byte == b' ').any(|item| item == word.as_bytes())
}

/// What the folders of a path say about the files in them.
#[derive(Clone, Copy)]
struct Folders {
    foreign: bool,
    tests: bool,
    test_data: bool,
    test_support: bool,
    types: bool,
    docs: bool,
    examples: bool,
    tooling: bool,
}

thread_local! {
    /// Paths come in sorted lists of thousands, so most share their folder with the one before.
    static LAST_FOLDER: RefCell<Option<(String, Folders)>> = const { RefCell::new(None) };
}

impl Folders {
    fn of(path: &str) -> Self {
        LAST_FOLDER.with_borrow_mut(|last| match last {
            Some((folder, known)) if folder == paths::folder(path) => *known,
            _ => last.insert((paths::folder(path).into(), Self::read(path))).1,
        })
    }

    fn read(path: &str) -> Self {
        // `src/build/` is product code and `build/` is not.
        let outside_source = |list: &str| {
            paths::folders(path)
                .take_while(|folder| !among("src lib app internal pkg", folder))
                .any(|folder| among(list, folder))
        };
        let top = paths::folders(path).next().unwrap_or_default();
        Self {
            foreign: within(path, "node_modules vendor _vendor vendored third_party __generated__ .yarn")
                || outside_source("dist generated"),
            tests: words::parts(paths::folder(path)).iter().any(|it| among("test tests spec specs e2e cypress", it)),
            test_data: within(path, "fixtures testdata __snapshots__ __mocks__ __fixtures__"),
            test_support: paths::folders(path).any(|it| {
                among("fixtures fixture testdata snapshots mocks helpers support utils", it.trim_matches('_'))
            }),
            types: within(path, "types test-dts test-d"),
            docs: outside_source("docs doc documentation website"),
            examples: outside_source("examples example samples demo demos playground sandbox"),
            tooling: top.starts_with('.') && top != ".tidegate"
                || outside_source("scripts script benchmarks benchmark benches bench perf")
                || among("build tools tooling hack ci xtask packaging", top),
        }
    }
}

fn within(path: &str, list: &str) -> bool {
    paths::folders(path).any(|folder| among(list, folder))
}

fn is_generated(name: &str) -> bool {
    let mut inner_parts = paths::split(name.rsplit_once(['.']).map_or("", |it| it.0), '.').skip(1);
    inner_parts.any(|part| among("min pb generated gen", part))
        || name.contains('_') && ["_pb2", "_generated.", "_gen.go"].iter().any(|it| name.contains(it))
}

pub fn role(path: &str) -> Role {
    let (name, stem, extension) = (paths::name(path), paths::stem(path), paths::extension(path));
    let (folders, is_code) = (Folders::of(path), among(CODE, extension));
    let tool_file = || among(TOOL_FILES, stem) || name == "build.rs" || name.contains(".bench.");
    let config_file = || {
        name.starts_with('.')
            || among(CONFIG_FILES, name)
            || among(CONFIG_FILES, stem)
            || name.starts_with("requirements") && !is_code
    };
    if extension == "lock" || !is_code && among(LOCKS, name) {
        Role::Lock
    } else if folders.foreign || is_generated(name) {
        Role::Foreign
    } else if let Some(role) = test_role(path, folders, is_code) {
        role
    } else if among(PROSE, extension) || !is_code && among(PROJECT_PAPERS, &stem.to_lowercase()) {
        Role::Doc
    } else if folders.docs {
        if is_code || among(SETTINGS, extension) { Role::Example } else { Role::Doc }
    } else if folders.examples || name.contains(".stories.") {
        Role::Example
    } else if tool_file() || folders.tooling || extension == "sql" && within(path, "migrations") {
        Role::Tooling
    } else if config_file() || among(SETTINGS, extension) || name.contains(".config.") && !within(path, "src") {
        Role::Config
    } else if among("sh bash", extension) && !within(path, "bin src") {
        Role::Tooling
    } else if is_code {
        Role::Source
    } else {
        Role::Asset
    }
}

fn test_role(path: &str, folders: Folders, is_code: bool) -> Option<Role> {
    let (name, stem) = (paths::name(path), paths::stem(path));
    let infix = paths::split(name, '.')
        .skip(1)
        .any(|part| matches!(part, "test" | "tests" | "spec" | "test-d" | "tst" | "e2e" | "e2e-spec" | "cy"));
    let affix = stem.starts_with("test_") || ["_test", "_tests", "_spec"].iter().any(|end| stem.ends_with(end));
    let class = (stem.ends_with("Test") || stem.ends_with("Tests"))
        && among("java kt cs php swift scala", paths::extension(path));
    if is_code && !folders.test_data && (infix || affix || class || matches!(name, "tests.rs" | "tests.py")) {
        return Some(Role::Test);
    }
    if !folders.test_data && !folders.tests {
        return (name == "conftest.py" || name.ends_with(".snap") || name.ends_with(".bru"))
            .then_some(Role::TestSupport);
    }
    // These runners go by name alone; the others run whatever is in a test folder.
    let unnamed_runs = is_code && !among("py go rb java", paths::extension(path));
    let helper = words::parts(stem)
        .iter()
        .any(|part| among("helper helpers util utils setup fixture fixtures common mod config mock", part));
    Some(if unnamed_runs && !folders.test_data && !helper && !folders.test_support {
        Role::Test
    } else {
        Role::TestSupport
    })
}

/// The same as asking for its role, and quicker for the many files that are no tests.
pub fn is_test(path: &str) -> bool {
    let folders = Folders::of(path);
    test_role(path, folders, among(CODE, paths::extension(path))) == Some(Role::Test)
        && !folders.foreign
        && !is_generated(paths::name(path))
}

pub fn is_test_side(path: &str) -> bool {
    matches!(role(path), Role::Test | Role::TestSupport)
}

/// A test that only the type checker runs.
pub fn is_type_test(path: &str) -> bool {
    let marked = paths::split(paths::name(path), '.').any(|part| matches!(part, "test-d" | "tst" | "spec-d"));
    marked || Folders::of(path).types && is_test_side(path)
}

/// A test that drives a browser.
pub fn is_end_to_end(path: &str) -> bool {
    let marked = path.split(['/', '.']).any(|part| matches!(part, "e2e" | "playwright" | "cypress" | "cy"));
    marked && is_test_side(path)
}

/// Markdown that is meant to stay true: no fixture, changelog or blog.
pub fn is_living_doc(path: &str) -> bool {
    let is_record = among(RECORD_NAMES, &paths::stem(path).to_lowercase()) || within(path, RECORD_FOLDERS);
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
            ("vendor/cart_test.go", Foreign),
            ("test/bundle.min.js", Foreign),
            ("public/site.css", Asset),
        ];
        for (path, wanted) in cases {
            assert_eq!(role(path), wanted, "{path}");
            assert_eq!(is_test(path), wanted == Test, "{path}");
        }
    }
}
