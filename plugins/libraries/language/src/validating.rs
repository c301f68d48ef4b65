//! Where a language's projects state their validation commands, and what they usually run.

use serde_json::Value;
use tidegate_sdk::Result;
use tidegate_sdk::repo::Tree;

use crate::Language;
use crate::commands::LineInFolder;

/// The names of validation commands, in the order that they run.
pub const COMMAND_NAMES: [&str; 4] = ["test", "lint", "build", "typecheck"];

pub trait Validating: Language {
    fn stacks(&self) -> &'static [Stack];

    /// Programs that run the script which is their first argument.
    fn interpreters(&self) -> &'static [&'static str] {
        &[]
    }

    /// A package's own scripts. They outrank a Makefile's rules.
    fn package_scripts(&self) -> Option<&'static PackageScripts> {
        None
    }

    /// A tool that is configured at the root and runs the language's checks. A Makefile's rules outrank it.
    fn task_tool(&self) -> Option<&'static TaskTool> {
        None
    }

    /// How its tests are run where the repository does not say.
    fn usual_tests(&self) -> UsualTests;

    /// Where the usual tests of several languages run, the lowest goes first.
    fn usual_tests_order(&self) -> u8;
}

/// A language or a platform, as `tidegate init` lists them.
pub struct Stack {
    pub name: &'static str,
    /// A glob for the name of a file that shows it to be in use.
    pub mark: &'static str,
}

pub struct NamedCommand {
    /// One of [`COMMAND_NAMES`].
    pub name: &'static str,
    pub shell: String,
}

pub struct PackageScripts {
    /// The file that has them.
    pub manifest: &'static str,
    /// The programs that run one by its name.
    pub managers: &'static [&'static str],
    /// A line that runs the test script.
    pub test_line: &'static str,
    /// A folder's scripts, as a JSON object of shell lines. Null if it has none.
    pub table: fn(Tree, &str) -> Result<Value>,
    /// Whether a script is only what a new package comes with.
    pub is_placeholder: fn(&str) -> bool,
    /// A folder's validation commands.
    pub commands: fn(Tree, &str) -> Result<Vec<NamedCommand>>,
}

pub struct TaskTool {
    pub name: &'static str,
    pub commands: fn(Tree) -> Vec<NamedCommand>,
}

pub enum UsualTests {
    Lines(Vec<LineInFolder>),
    /// The suite that is detected for each of its test files.
    DetectedSuites,
}
