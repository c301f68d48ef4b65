//! Each checker: where it applies, whether it is installed, and what its exit status means.

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_sdk::process::{self, Finished};
use tidegate_sdk::report;

use crate::lines::Check;
use crate::problems::Problem;
use crate::projects::{self, Project};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    Tsc,
    VueTsc,
    SvelteCheck,
    Eslint,
    Biome,
    Oxlint,
    Cargo,
    Clippy,
    Go,
    Gofmt,
    GolangciLint,
    Mypy,
    Pyright,
    Ruff,
    /// The `typecheck` of `[commands]`.
    Typecheck,
    /// The `lint` of `[commands]`.
    Lint,
}

struct Facts {
    name: &'static str,
    /// A line that prints its version.
    version: &'static str,
    how_to_get: &'static str,
}

impl Tool {
    pub const DETECTED: [Self; 14] = [
        Self::Tsc,
        Self::VueTsc,
        Self::SvelteCheck,
        Self::Eslint,
        Self::Biome,
        Self::Oxlint,
        Self::Cargo,
        Self::Clippy,
        Self::Go,
        Self::Gofmt,
        Self::GolangciLint,
        Self::Mypy,
        Self::Pyright,
        Self::Ruff,
    ];

    fn facts(self) -> Facts {
        let (name, version, how_to_get) = match self {
            Self::Tsc => ("tsc", "tsc --version", "`npm install --save-dev typescript`"),
            Self::VueTsc => ("vue-tsc", "vue-tsc --version", "`npm install`"),
            Self::SvelteCheck => ("svelte-check", "svelte-check --version", "`npm install`"),
            Self::Eslint => ("eslint", "eslint --version", "`npm install --save-dev eslint`"),
            Self::Biome => ("Biome", "biome --version", "`npm install --save-dev @biomejs/biome`"),
            Self::Oxlint => ("oxlint", "oxlint --version", "`npm install --save-dev oxlint`"),
            Self::Cargo => ("cargo", "cargo --version", "rustup, from https://rustup.rs"),
            Self::Clippy => ("clippy", "cargo clippy --version", "`rustup component add clippy`"),
            Self::Go => ("go", "go version", "the download at https://go.dev/dl"),
            Self::Gofmt => ("gofmt", "command -v gofmt || exit 127; go version", "the download at https://go.dev/dl"),
            Self::GolangciLint => {
                ("golangci-lint", "golangci-lint --version", "the download at https://golangci-lint.run")
            }
            Self::Mypy => ("mypy", "mypy --version", "`pip install mypy`"),
            Self::Pyright => ("pyright", "pyright --version", "`npm install --save-dev pyright`"),
            Self::Ruff => ("ruff", "ruff --version", "`pip install ruff`"),
            Self::Typecheck | Self::Lint => ("", "", ""),
        };
        Facts { name, version, how_to_get }
    }

    pub(crate) fn name(self) -> String {
        self.configured_line().map_or(self.facts().name.into(), |line| format!("`{line}`"))
    }

    pub(crate) fn is_a_command(self) -> bool {
        matches!(self, Self::Typecheck | Self::Lint)
    }

    /// Teams often run the others only in CI, or through a hook manager's own copy, so their absence does not block.
    pub(crate) fn is_required(self) -> bool {
        matches!(
            self,
            Self::Tsc
                | Self::VueTsc
                | Self::SvelteCheck
                | Self::Eslint
                | Self::Cargo
                | Self::Go
                | Self::Mypy
                | Self::Pyright
        )
    }

    /// The name in `[commands]` that is this tool, or takes its place.
    fn command_name(self) -> &'static str {
        match self {
            Self::Eslint
            | Self::Biome
            | Self::Oxlint
            | Self::Clippy
            | Self::Gofmt
            | Self::GolangciLint
            | Self::Ruff
            | Self::Lint => "lint",
            Self::Tsc
            | Self::VueTsc
            | Self::SvelteCheck
            | Self::Cargo
            | Self::Go
            | Self::Mypy
            | Self::Pyright
            | Self::Typecheck => "typecheck",
        }
    }

    pub(crate) fn configured_line(self) -> Option<String> {
        report::param(&format!("commands.{}", self.command_name()))
    }

    pub fn projects(self) -> Vec<Project> {
        if self.is_a_command() != self.configured_line().is_some() {
            return Vec::new();
        }
        match self {
            Self::Tsc | Self::VueTsc => projects::typescript(self == Self::VueTsc),
            Self::SvelteCheck => projects::depending_on("svelte-check"),
            Self::Eslint => projects::with_file_once("{eslint.config.*,.eslintrc,.eslintrc.*}", "js"),
            Self::Biome => projects::outermost(projects::with_file_once("biome.{json,jsonc}", "js")),
            Self::Oxlint => {
                let configured = projects::with_file_once("{.oxlintrc.json,.oxlintrc.jsonc,oxlint.config.*}", "js");
                projects::outermost(configured.into_iter().chain(projects::depending_on("oxlint")).collect())
            }
            Self::Cargo => projects::cargo(),
            Self::Clippy => projects::clippy(),
            Self::Go => projects::go(),
            Self::Gofmt => projects::gofmt(),
            Self::GolangciLint => projects::golangci_lint(),
            Self::Mypy => projects::python("{mypy.ini,.mypy.ini}", &["[tool.mypy]", "[mypy]"]),
            Self::Pyright => projects::python("pyrightconfig.json", &["[tool.pyright]"]),
            Self::Ruff => projects::outermost(projects::python("{ruff.toml,.ruff.toml}", &["[tool.ruff"])),
            Self::Typecheck | Self::Lint => vec![Project::default()],
        }
    }

    pub(crate) fn why_not_used(self) -> String {
        match self.configured_line() {
            None if self.is_a_command() => format!("commands.{} is not set", self.command_name()),
            Some(_) => format!("commands.{} takes its place", self.command_name()),
            None => format!("no project uses {}", self.facts().name),
        }
    }

    /// None for a configured command, which may depend on anything. An error says how to get the tool.
    pub(crate) fn version(self, project: &Project) -> Result<Option<String>, String> {
        if self.is_a_command() {
            return Ok(None);
        }
        let Facts { name, version, how_to_get } = self.facts();
        let answer = process::run(&Check::of_project(project, version).command())?;
        if answer.succeeded() || answer.timed_out {
            return Ok(Some(answer.stdout));
        }
        let needed = format!("{name} is needed for {}", project.name());
        if answer.missing_program().is_some() {
            return Err(format!("{needed}, and is missing. Install it with {how_to_get}."));
        }
        Err(format!(
            "{needed}, and does not start. Install it with {how_to_get}. It said: {}",
            answer.output_tails(500).join("\n")
        ))
    }

    /// Whether a run that found these errors looked at all of the code.
    pub(crate) fn has_checked_all(self, finished: &Finished, problems: &[Problem]) -> bool {
        // After a syntax error, most of which have a code from TS1000 to TS1199, TypeScript checks no types at all.
        let is_syntax_error = |problem: &Problem| {
            let code = problem.message.strip_prefix("error TS").and_then(|rest| rest.split(':').next());
            code.is_some_and(|code| code.parse().is_ok_and(|code: u32| (1000..1200).contains(&code)))
        };
        // rustc gives up on a crate that does not compile, and so does go.
        let does_not_compile =
            |problem: &Problem| problem.message.starts_with("error[E") || problem.message.ends_with("(typecheck)");
        if problems.iter().any(|problem| is_syntax_error(problem) || does_not_compile(problem)) {
            return false;
        }
        match self {
            Self::Tsc | Self::VueTsc | Self::Gofmt => true,
            Self::Cargo | Self::Clippy => false,
            Self::Go => finished.exit_code == Some(1) && !finished.stderr.contains("vet: "),
            // tsc exits with 2, and so does make for any failure. The others then have been unable to go on.
            Self::Typecheck | Self::Lint => {
                finished.exit_code == Some(1)
                    || problems.iter().any(|it| it.line.is_some() && !it.message.contains("[syntax]"))
            }
            _ => finished.exit_code == Some(1),
        }
    }
}
