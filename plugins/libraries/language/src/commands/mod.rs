//! Reading a project's shell lines, and what a language needs before one can run.
//!
//! One line may start the tools of several languages, so every language has a say in every line.

mod expansion;
pub mod shell;

use tidegate_sdk::repo::Tree;
use tidegate_text::words;

use crate::Language;
pub use expansion::{Expansion, expand};
use shell::Word;

/// Words in the name of a script that only judges code.
const CHECK_WORDS: &[&str] = &["lint", "typecheck", "format", "types"];

pub trait Commands: Language {
    /// `sh` code that is read before each command. It may add a function's name to `$tidegate_folder_hooks`, which is
    /// then called with each folder from the repository's root down to the command's.
    fn shell_code(&self) -> &'static str {
        ""
    }

    /// A shell command to run first, in a private copy only.
    fn set_up_private_copy(&self) -> Option<String> {
        None
    }

    /// Shell code that runs a line, if the project in `dir` cannot have it run directly.
    fn launch(&self, _tree: Tree, _dir: &str, _line: &str) -> Option<String> {
        None
    }

    /// The variable in which a package's script finds its own name.
    fn script_name_variable(&self) -> Option<&'static str> {
        None
    }

    /// The package's scripts that a command calls, if it does only that.
    fn called_scripts(&self, _tree: Tree, _command: &Invocation) -> Option<ScriptCall> {
        None
    }

    /// Programs and flags that only judge code, so that tests do not need them to have run.
    fn check_words(&self) -> &'static [&'static str] {
        &[]
    }
}

pub struct ScriptCall {
    /// Shell commands that set what the call gives its scripts, such as `export A=1`.
    pub settings: Vec<String>,
    /// In the order that they run.
    pub scripts: Vec<CalledScript>,
}

pub struct CalledScript {
    pub name: String,
    /// With the call's arguments.
    pub line: String,
}

/// A shell line, and the folder that it runs in.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineInFolder {
    pub dir: String,
    pub line: String,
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
        let mut commands = self.settings.clone();
        commands.push(shell::join(&self.words));
        commands.join(" && ")
    }

    /// Whether it only judges code, to go by its first words and the names of the scripts that lead to it.
    pub fn is_a_check(&self, languages: &[&dyn Commands]) -> bool {
        let script_words = self.scripts.iter().flat_map(|name| words::words(name));
        let first_words = self.words.iter().take(3).map(Word::program);
        script_words.chain(first_words).any(|word| {
            CHECK_WORDS.contains(&word) || languages.iter().any(|language| language.check_words().contains(&word))
        })
    }
}
