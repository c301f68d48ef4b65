//! Following a shell line into a package's scripts, and running a line as a package manager would.

use serde_json::Value;
use tidegate_language::commands::shell::{self, Word, quote};
use tidegate_language::commands::{self, CalledScript, Commands, Expansion, Invocation, ScriptCall};
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use super::JavaScript;
use super::package_json::{self, MANAGERS, Workspace};

impl Commands for JavaScript {
    fn shell_code(&self) -> &'static str {
        include_str!("support/environment.sh")
    }

    fn launch(&self, tree: Tree, dir: &str, line: &str) -> Option<String> {
        let workspace = Workspace::of(tree, dir);
        if !workspace.uses_plug_n_play(tree) {
            return None;
        }
        // Its map of packages cannot be copied from the checkout, and yarn makes one from its cache.
        let map = quote(&paths::join(&workspace.dir, ".pnp.cjs"));
        let make_map =
            format!("[ -z \"$TIDEGATE_COPY\" ] || [ -f \"$tidegate_root\"/{map} ] || yarn install >/dev/null");
        Some(format!("{make_map}; exec yarn exec sh -c {} sh \"$@\"", quote(line)))
    }

    fn script_name_variable(&self) -> Option<&'static str> {
        Some("npm_lifecycle_event")
    }

    fn called_scripts(&self, tree: Tree, command: &Invocation) -> Option<ScriptCall> {
        let start = command.words.iter().take_while(|word| word.is_assignment() || word.text == "cross-env").count();
        let (leading, rest) = command.words.split_at(start);
        let call = ManagerCall::read(&shell::without_redirections(rest))?;
        let scripts = call.scripts(&package_json::read(tree, &command.dir)?);
        if scripts.is_empty() {
            return None;
        }
        let variables = leading.iter().filter(|word| word.is_assignment());
        Some(ScriptCall { settings: variables.map(|word| format!("export {}", word.written)).collect(), scripts })
    }

    fn check_words(&self) -> &'static [&'static str] {
        &["eslint", "prettier", "biome", "oxlint", "standard", "xo", "tsd", "--noEmit"]
    }
}

/// What a line runs. A package's script may start the tools of any language.
pub fn expand(tree: Tree, dir: &str, line: &str) -> Expansion {
    commands::expand(crate::COMMANDS, tree, dir, line)
}

/// What one of a package's scripts runs, with its `pre` and `post` scripts.
pub fn expand_script(tree: Tree, dir: &str, name: &str) -> Expansion {
    expand(tree, dir, &format!("npm run {}", quote(name)))
}

/// A command that asks for scripts to be run.
struct ManagerCall {
    /// Names, or patterns of names.
    patterns: Vec<String>,
    arguments: String,
}

impl ManagerCall {
    fn read(words: &[Word]) -> Option<Self> {
        let words = shell::without_flags(words, &["-s", "--silent"], &[]);
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let (name, used) = match texts[..] {
            // This is bun's own runner, whatever the scripts say.
            ["bun", "test", ..] => return None,
            [manager, "run" | "run-script", name, ..] if MANAGERS.contains(&manager) => (name, 3),
            ["npm", "t" | "test", ..] => ("test", 2),
            ["pnpm" | "yarn" | "bun", name, ..] => (name, 2),
            ["node", "--run", name] => (name, 3),
            ["run-s" | "run-p" | "npm-run-all", ..] => {
                let patterns = texts[1..].iter().filter(|text| !text.starts_with('-')).map(|text| text.to_string());
                return Some(Self { patterns: patterns.collect(), arguments: String::new() });
            }
            _ => return None,
        };
        let arguments = match texts.get(used) {
            Some(&"--") => &words[used + 1..],
            // These are npm's own flags, such as `--workspaces`.
            Some(_) if texts[0] == "npm" => return None,
            _ => &words[used..],
        };
        Some(Self { patterns: vec![name.into()], arguments: shell::join(arguments) })
    }

    fn scripts(&self, manifest: &Value) -> Vec<CalledScript> {
        let mut scripts = Vec::new();
        for pattern in &self.patterns {
            for name in package_json::script_names(manifest) {
                if matches_pattern(name, pattern)
                    && let Some(called) = called_script(manifest, name, &self.arguments)
                {
                    scripts.extend(called_script(manifest, &format!("pre{name}"), ""));
                    scripts.push(called);
                    scripts.extend(called_script(manifest, &format!("post{name}"), ""));
                }
            }
        }
        scripts
    }
}

fn called_script(manifest: &Value, name: &str, arguments: &str) -> Option<CalledScript> {
    let line = package_json::script(manifest, name)?;
    Some(CalledScript { name: name.into(), line: format!("{line} {arguments}").trim_end().into() })
}

/// pnpm takes a regular expression, and npm-run-all a glob. Both are nearly always a prefix.
fn matches_pattern(name: &str, pattern: &str) -> bool {
    let regex_prefix = pattern.strip_prefix("/^").and_then(|rest| rest.strip_suffix(".*/"));
    match regex_prefix.or(pattern.strip_suffix('*')) {
        Some(prefix) => name.starts_with(prefix),
        None => name == pattern,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_leads_to_its_scripts() {
        let manifest =
            serde_json::json!({"scripts": {"pretest": "build", "test": "jest", "lint:a": "a", "lint:b": "b"}});
        for (line, expected) in [
            ("npm t", "build, jest"),
            ("npm run -s test -- --ci", "build, jest --ci"),
            ("yarn test --ci", "build, jest --ci"),
            ("run-p --race lint:*", "a, b"),
            ("pnpm run /^lint.*/", "a, b"),
            ("npm test --workspaces", ""),
            ("bun test", ""),
            ("yarn install", ""),
        ] {
            let call = ManagerCall::read(&shell::split(line).unwrap()[0].words);
            let scripts = call.map(|call| call.scripts(&manifest)).unwrap_or_default();
            assert_eq!(scripts.iter().map(|script| &*script.line).collect::<Vec<_>>().join(", "), expected, "{line}");
        }
    }
}
