//! Turning a project's commands into a script that finds what the project has installed.

use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use crate::packages::{Invocation, Workspace};
use crate::shell::quote;

/// Commands that run one after the other, up to the first failure.
#[derive(Clone, Default)]
pub struct Script {
    /// A shell word for a virtual environment that is not where the project's folder has it.
    pub python_environment: Option<String>,
    commands: Vec<String>,
}

impl Script {
    /// Adds a line that runs in `dir`, and sees the script's arguments. `tree` has the project's settings.
    pub fn then(mut self, tree: Tree, dir: &str, line: &str) -> Self {
        let mut steps = vec![format!("tidegate_enter {}", quote(dir))];
        steps.extend(self.python_environment.iter().map(|folder| format!("tidegate_activate {folder}")));
        let workspace = Workspace::of(tree, dir);
        if workspace.uses_plug_n_play(tree) {
            // Its map of packages cannot be copied from the checkout, and yarn makes one from its cache.
            let map = quote(&paths::join(&workspace.dir, ".pnp.cjs"));
            steps.push(format!(
                "[ -z \"$TIDEGATE_COPY\" ] || [ -f \"$tidegate_root\"/{map} ] || yarn install >/dev/null"
            ));
            steps.push(format!("exec yarn exec sh -c {} sh \"$@\"", quote(line)));
        } else {
            steps.push(format!("eval {}", quote(line)));
        }
        self.commands.push(format!("({})", steps.join("; ")));
        self
    }

    pub fn then_invoke(self, tree: Tree, invocation: &Invocation) -> Self {
        let mut line = invocation.line();
        if let Some(script) = invocation.scripts.last() {
            line = format!("export npm_lifecycle_event={}; {line}", quote(script));
        }
        self.then(tree, &invocation.dir, &line)
    }

    /// Adds a line that a user wrote, in which a pipe may not hide a failure.
    pub fn then_stated(mut self, dir: &str, line: &str) -> Self {
        let run = if line.replace("||", "").contains('|') { "tidegate_with_pipefail" } else { "eval" };
        let activate = self.python_environment.as_ref().map(|folder| format!("tidegate_activate {folder}; "));
        self.commands.push(format!(
            "(tidegate_enter {}; {}{run} {})",
            quote(dir),
            activate.unwrap_or_default(),
            quote(line)
        ));
        self
    }

    pub fn followed_by(mut self, other: Self) -> Self {
        self.commands.extend(other.commands);
        Self { python_environment: other.python_environment.or(self.python_environment), commands: self.commands }
    }

    pub fn command(&self, arguments: &[String]) -> Command {
        let functions = process::support_file("environment.sh", include_str!("support/environment.sh"));
        let redirect = process::support_file("sitecustomize.py", include_str!("support/sitecustomize.py"));
        let in_a_copy = format!("[ -z \"$TIDEGATE_COPY\" ] || {}", add_to_python_path(&redirect));
        let text = format!(". {}; {in_a_copy}; {}", quote(&functions), self.commands.join(" && "));
        Command::new(["sh", "-c", &text, "sh"].into_iter().chain(arguments.iter().map(String::as_str)))
    }
}

/// A shell command that lets Python import the module in a file.
pub fn add_to_python_path(file: &str) -> String {
    format!("export PYTHONPATH={}\"${{PYTHONPATH:+:$PYTHONPATH}}\"", quote(paths::folder(file)))
}
