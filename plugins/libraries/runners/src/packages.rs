//! `package.json` files, and the commands that a shell line comes to once their scripts are written out.

use serde_json::Value;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

use crate::shell::{self, Joint, Word};

pub const MANIFEST: &str = "package.json";
pub const LOCKS: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
];
const MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
/// Scripts can call each other in a circle.
const MAX_DEPTH: usize = 8;
/// Programs and script names that only judge code, so that tests do not need them to have run.
const CHECKS: [&str; 15] = [
    "eslint",
    "prettier",
    "biome",
    "oxlint",
    "standard",
    "xo",
    "ruff",
    "mypy",
    "flake8",
    "tsd",
    "lint",
    "typecheck",
    "format",
    "types",
    "--noEmit",
];

pub fn manifest(tree: Tree, dir: &str) -> Option<Value> {
    serde_json::from_str(&repo::text(tree, &paths::join(dir, MANIFEST))?).ok()
}

/// `npm init` writes a test script that only fails.
pub fn script<'a>(manifest: &'a Value, name: &str) -> Option<&'a str> {
    manifest["scripts"][name]
        .as_str()
        .filter(|script| !script.contains("no test specified") && !script.trim().is_empty())
}

pub fn depends_on(manifest: &Value, package: &str) -> bool {
    ["dependencies", "devDependencies"].iter().any(|list| !manifest[list][package].is_null())
}

/// The packages that are installed together.
pub struct Workspace {
    pub dir: String,
    pub lock: Option<String>,
    pub manager: &'static str,
    pub has_members: bool,
}

impl Workspace {
    /// The one that the package in `dir` belongs to.
    pub fn of(tree: Tree, dir: &str) -> Self {
        let inside = paths::join(dir, MANIFEST);
        let mut found = Self { dir: dir.into(), lock: None, manager: "npm", has_members: false };
        for folder in paths::ancestors(&inside) {
            let manifest = manifest(tree, folder).unwrap_or_default();
            let stated = MANAGERS
                .into_iter()
                .find(|name| manifest["packageManager"].as_str().is_some_and(|it| it.starts_with(name)));
            let lock = LOCKS.into_iter().find(|(lock, manager)| {
                stated.is_none_or(|stated| stated == *manager) && repo::exists(tree, &paths::join(folder, lock))
            });
            let has_members =
                !manifest["workspaces"].is_null() || repo::exists(tree, &paths::join(folder, "pnpm-workspace.yaml"));
            if lock.is_some() || has_members || stated.is_some() {
                let manager = stated.or(lock.map(|(_, manager)| manager)).unwrap_or("npm");
                found = Self {
                    dir: folder.into(),
                    lock: lock.map(|(name, _)| paths::join(folder, name)),
                    manager,
                    has_members,
                };
                break;
            }
        }
        // With its own install command, a user may have another manager than the lock file's.
        if let Some(line) = tidegate_sdk::report::param("commands.install") {
            found.manager = MANAGERS.into_iter().find(|name| line.starts_with(name)).unwrap_or(found.manager);
        }
        found
    }

    pub fn is_modern_yarn(&self, tree: Tree) -> bool {
        let lock = self.lock.as_ref().and_then(|lock| repo::text(tree, lock)).unwrap_or_default();
        self.manager == "yarn"
            && (lock.contains("__metadata:") || repo::exists(tree, &paths::join(&self.dir, ".yarnrc.yml")))
    }

    /// There is no `node_modules` then, and only what yarn starts can load a dependency.
    pub fn uses_plug_n_play(&self, tree: Tree) -> bool {
        let settings = repo::text(tree, &paths::join(&self.dir, ".yarnrc.yml")).unwrap_or_default();
        let linker = settings.lines().find_map(|line| line.strip_prefix("nodeLinker:"));
        self.is_modern_yarn(tree) && linker.is_none_or(|linker| linker.trim().trim_matches(['"', '\'']) == "pnp")
    }
}

/// One program with its arguments, and what the commands before it have set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Invocation {
    pub dir: String,
    /// Such as `export A=1`.
    pub settings: Vec<String>,
    pub words: Vec<Word>,
    /// The scripts that lead to it, outermost first.
    pub scripts: Vec<String>,
}

impl Invocation {
    /// A line that is run as it stands.
    pub fn whole(dir: &str, line: &str) -> Self {
        Self { dir: dir.into(), settings: Vec::new(), words: vec![Word::written(line)], scripts: Vec::new() }
    }

    pub fn line(&self) -> String {
        self.settings.iter().cloned().chain([shell::join(&self.words)]).collect::<Vec<_>>().join(" && ")
    }

    pub fn is_a_check(&self) -> bool {
        let is_named_so = |name: &String| words::words(name).any(|word| CHECKS.contains(&word));
        self.scripts.iter().any(is_named_so) || self.words.iter().take(3).any(|word| CHECKS.contains(&word.program()))
    }
}

pub struct Expansion {
    pub invocations: Vec<Invocation>,
    /// Only `&&` joins them, so running them one by one does the same as the line.
    pub is_chain: bool,
}

/// What a line runs, following `cd` and calls of package scripts. What a pipe feeds is left out.
pub fn expand(tree: Tree, dir: &str, line: &str) -> Expansion {
    let mut expansion = Expansion { invocations: Vec::new(), is_chain: true };
    expansion.add_line(tree, Invocation::whole(dir, ""), line);
    expansion
}

impl Expansion {
    fn add_line(&mut self, tree: Tree, mut context: Invocation, line: &str) {
        let Some(parts) = shell::split(line) else {
            self.invocations.push(Invocation { words: vec![Word::written(line)], ..context });
            return;
        };
        for part in parts {
            self.is_chain &= part.joint == Joint::And;
            let texts: Vec<&str> = part.words.iter().map(|word| word.text.as_str()).collect();
            match texts[..] {
                _ if part.joint == Joint::Pipe => {}
                ["cd", target]
                    if !target.starts_with(['/', '$', '~']) && paths::resolve(&context.dir, target).is_some() =>
                {
                    context.dir = paths::resolve(&context.dir, target).unwrap_or_default();
                }
                ["cd" | "export" | "." | "source" | "set" | "unset", ..] => {
                    context.settings.push(shell::join(&part.words))
                }
                _ if part.words.iter().all(Word::is_assignment) => context.settings.push(shell::join(&part.words)),
                _ => self.add_command(tree, Invocation { words: part.words, ..context.clone() }),
            }
        }
    }

    fn add_command(&mut self, tree: Tree, mut command: Invocation) {
        let manifest = manifest(tree, &command.dir).unwrap_or_default();
        let leading = command.words.iter().take_while(|word| word.is_assignment() || word.text == "cross-env").count();
        let called = called_scripts(&manifest, &shell::without_redirections(&command.words[leading..]));
        if called.names.is_empty() || command.scripts.len() >= MAX_DEPTH {
            self.invocations.push(command);
            return;
        }
        for variable in command.words[..leading].iter().filter(|word| word.is_assignment()) {
            command.settings.push(format!("export {}", variable.written));
        }
        for name in called.names {
            for own_name in [format!("pre{name}"), name.clone(), format!("post{name}")] {
                let Some(line) = script(&manifest, &own_name) else { continue };
                let mut context = command.clone();
                let arguments = if own_name == name { called.arguments.as_str() } else { "" };
                context.scripts.push(own_name);
                self.add_line(tree, context, format!("{line} {arguments}").trim_end());
            }
        }
    }
}

#[derive(Default)]
struct ScriptCall {
    names: Vec<String>,
    arguments: String,
}

fn called_scripts(manifest: &Value, words: &[Word]) -> ScriptCall {
    let words = shell::without_flags(words, &["-s", "--silent"], &[]);
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let (patterns, used): (Vec<&str>, usize) = match texts[..] {
        // This is bun's own runner, whatever the scripts say.
        ["bun", "test", ..] => return ScriptCall::default(),
        [manager, "run" | "run-script", name, ..] if MANAGERS.contains(&manager) => (vec![name], 3),
        ["npm", "t" | "test", ..] => (vec!["test"], 2),
        ["pnpm" | "yarn" | "bun", name, ..] | ["node", "--run", name] => {
            (vec![name], if texts[0] == "node" { 3 } else { 2 })
        }
        ["run-s" | "run-p" | "npm-run-all", ..] => {
            (texts[1..].iter().copied().filter(|it| !it.starts_with('-')).collect(), texts.len())
        }
        _ => return ScriptCall::default(),
    };
    let mut rest = &words[used..];
    if rest.first().is_some_and(|word| word.text == "--") {
        rest = &rest[1..];
    } else if texts[0] == "npm" && !rest.is_empty() {
        // These are npm's own flags, such as `--workspaces`.
        return ScriptCall::default();
    }
    let mut names = Vec::new();
    for pattern in patterns {
        // pnpm takes a regular expression, and npm-run-all a glob. Both are nearly always a prefix.
        let prefix = pattern.strip_prefix("/^").and_then(|it| it.strip_suffix(".*/")).or(pattern.strip_suffix('*'));
        for name in manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys()) {
            if prefix.map_or(name == pattern, |prefix| name.starts_with(prefix)) && script(manifest, name).is_some() {
                names.push(name.clone());
            }
        }
    }
    ScriptCall { names, arguments: shell::join(rest) }
}
