//! Installs and builds a project in a private copy, as far as its tests need that.

use std::collections::BTreeMap;

use tidegate_analysis::roles::{self, Role};
use tidegate_language::commands::LineInFolder;
use tidegate_language::installing::{Generator, InstallState, Installer, Installing, content_ids};
use tidegate_languages::{INSTALLING, other};
use tidegate_outputs::{BORROWED, ConfiguredCommand, DIFFERS_FROM_CHECKOUT, TASK};
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

use crate::{Script, Suite, suites};

const SAID_BYTES: usize = 1500;

/// Whether the change touches a file that could say what is installed.
pub fn may_change_dependencies() -> bool {
    repo::changed_files().iter().any(|file| matches!(roles::role(&file.path), Role::Lock | Role::Config))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Project {
    /// `language` is an index into `INSTALLING`.
    Known { language: usize, dir: String },
    /// Only the user's own commands can install or build it.
    Unknown { dir: String },
}

impl Project {
    /// The one to prepare before a suite runs a file.
    pub fn of_suite(tree: Tree, suite: &Suite, file: &str) -> Self {
        let family = suite.runner.family.or(suites::language_of(file).map(|language| language.files().family));
        match INSTALLING.iter().position(|language| Some(language.files().family) == family) {
            Some(language) => Self::Known { language, dir: INSTALLING[language].project_of_suite(tree, suite.dir()) },
            None => Self::Unknown { dir: suite.dir().into() },
        }
    }

    /// Those to prepare before any command runs in a folder. There is at least one.
    pub fn all_around(dir: &str) -> Vec<Self> {
        let mut projects = Vec::new();
        for (language, installing) in INSTALLING.iter().enumerate() {
            if let Some(dir) = installing.project_around(dir) {
                projects.push(Self::Known { language, dir });
            }
        }
        if projects.is_empty() {
            projects.push(Self::Unknown { dir: dir.into() });
        }
        projects
    }

    fn configured(&self, name: &str) -> Option<&'static ConfiguredCommand> {
        let (Self::Known { dir, .. } | Self::Unknown { dir }) = self;
        ConfiguredCommand::nearest(name, dir)
    }

    fn builds(&self, tree: Tree) -> Vec<LineInFolder> {
        if let Some(build) = self.configured("build") {
            return vec![LineInFolder { dir: build.dir.clone(), line: build.line.clone() }];
        }
        match self {
            Self::Known { language, dir } => INSTALLING[*language].builds(tree, dir),
            Self::Unknown { .. } => Vec::new(),
        }
    }

    /// Whether being thorough would build or install anything.
    pub fn could_be_prepared_more(&self) -> bool {
        if !self.builds(Tree::Head).is_empty() {
            return true;
        }
        let Self::Known { language, dir } = self else { return false };
        self.configured("install").is_none() && INSTALLING[*language].could_install_more(dir)
    }

    /// Installs what is missing, and gives the start of a script that runs the project's commands.
    /// An error has the installer's own words.
    pub fn prepare(&self, state: &mut InstallState, tree: Tree) -> Result<Script, String> {
        let mut script = Script::default();
        if let Some(stated) = self.configured("install") {
            install_as_stated(tree, stated)?;
        } else if let Self::Known { language, dir } = self {
            let installation = INSTALLING[*language].installation(state, tree, dir);
            if let Some(installer) = installation.installer {
                let line = format!("export CI=true; {}", installer.line);
                install(tree, &installer, Script::default().then_stated(&installer.dir, &line).command(&[]))?;
            }
            script = Script::activating(installation.activation);
        }

        if let Self::Known { language, dir } = self {
            // These are install scripts, though they run with the tests.
            script = then_generate(script, INSTALLING[*language], tree, dir).without_env_files();
        }
        if state.is_thorough {
            for build in self.builds(tree) {
                script = script.then_stated(&build.dir, &build.line);
            }
        }
        Ok(script)
    }
}

pub fn initial_state() -> InstallState {
    InstallState {
        is_thorough: false,
        borrowed: BORROWED.get().unwrap_or_default(),
        differs_from_checkout: DIFFERS_FROM_CHECKOUT.get().unwrap_or_default(),
        outside_environments: BTreeMap::new(),
    }
}

fn then_generate(mut script: Script, language: &dyn Installing, tree: Tree, dir: &str) -> Script {
    // The user's own checkout is as they installed it.
    if repo::current_change().head.is_none() && !TASK.is_set() {
        return script;
    }
    for generator in language.generators(tree, dir) {
        script = match generator {
            Generator::Invocation(invocation) => script.then_invoke(tree, &invocation),
            Generator::Line(stated) => script.then_stated(&stated.dir, &stated.line),
        };
    }
    script
}

fn install_as_stated(tree: Tree, stated: &ConfiguredCommand) -> Result<(), String> {
    let mut files: Vec<&str> = INSTALLING.iter().flat_map(|language| language.dependency_files()).collect();
    files.extend(other::DEPENDENCY_FILES);
    let decided_by = files.into_iter().map(|name| paths::join(&stated.dir, name)).collect();
    let installer = Installer { dir: stated.dir.clone(), line: stated.line.clone(), decided_by };
    install(tree, &installer, Command::configured("install", Vec::<String>::new()).dir(&stated.dir))
}

/// The host skips the command in a copy where it has already run with the same key.
fn install(tree: Tree, installer: &Installer, command: Command) -> Result<(), String> {
    let key = format!("{} {}", installer.line, content_ids(tree, &installer.decided_by));
    let finished = process::run(&Command { tree, setup_key: Some(key), ..command })?;
    if finished.succeeded() {
        return Ok(());
    }
    let said = finished.output_tails(SAID_BYTES).join("\n");
    Err(format!("Installing the dependencies {}.\n{said}", finished.ending()))
}
