//! `plugin`.

use std::path::PathBuf;

use clap::Subcommand;

use super::output::{Terminal, say, say_all};
use super::{NEEDS_ATTENTION, SUCCESS, current_repo};
use crate::gates::plugin::{Language, add, build, fixtures, installed, template};
use crate::model::error::Result;
use crate::util::paths;

#[derive(Subcommand)]
#[command(after_help = "Example:
  tidegate plugin new house-rules --lang python
  tidegate plugin build house-rules
  tidegate plugin test house-rules
  tidegate plugin add house-rules --pipeline check")]
pub enum Plugin {
    /// Start a step in a new folder
    New {
        name: PathBuf,
        #[arg(long, value_enum)]
        lang: Language,
    },
    /// Build a step's folder into FOLDER/step.wasm
    Build { folder: PathBuf },
    /// Run a built step on its fixtures
    Test { folder: PathBuf },
    /// Install a step in this repository, pinned to its digest
    Add {
        /// A step's folder, a .wasm file, an https:// URL or an oci:// reference
        source: String,
        /// Also add it to this pipeline
        #[arg(long, value_name = "NAME")]
        pipeline: Option<String>,
        /// Give it the grant that it asks for
        #[arg(long, requires = "pipeline")]
        grant: bool,
    },
    /// List this repository's steps
    List,
    /// Download the pinned remote steps that this machine lacks
    Fetch,
}

impl Plugin {
    pub fn execute(self) -> Result<u8> {
        match self {
            Self::New { name, lang } => {
                template::create(&name, lang)?;
                let name = paths::shell_word(&name.to_string_lossy());
                say(&format!("Created {name}, a checker for lines marked DO NOT MERGE. Next:"))?;
                say(&format!("  tidegate plugin build {name}"))?;
            }
            Self::Build { folder } => say(&build::build(&folder)?)?,
            Self::Test { folder } => {
                let all_passed = fixtures::test(&folder, &Terminal)?;
                if !all_passed {
                    return Ok(NEEDS_ATTENTION);
                }
            }
            Self::Add { source, pipeline, grant } => {
                say_all(&add::add(&current_repo()?, &source, pipeline.as_deref(), grant)?)?;
            }
            Self::List => say_all(&installed::list(&current_repo()?)?)?,
            Self::Fetch => {
                installed::fetch_missing(&current_repo()?)?;
                say("Every pinned step is on this machine.")?;
            }
        }
        Ok(SUCCESS)
    }
}
