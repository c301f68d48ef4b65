//! `plugin new`: a small real checker that carries all that it needs to build.

use std::path::Path;

use super::{Language, check_name};
use crate::files::put_file;
use crate::model::error::{Result, ensure};
use crate::pipeline::built_in::TEMPLATES;

/// The templates' own name, which a new step's takes the place of.
const PLACEHOLDER: &str = "my-step";

pub fn create(folder: &Path, language: Language) -> Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    check_name(&name)?;
    ensure!(folder.symlink_metadata().is_err(), "{} is already there, so nothing was written", folder.display());
    let own = match language {
        Language::Rust => "rust/",
        Language::Python => "python/",
        Language::Js => "js/",
    };
    for (path, text) in TEMPLATES {
        if let Some(path) = path.strip_prefix("common/").or(path.strip_prefix(own)) {
            // Some have a suffix. Under their real names, cargo would leave the manifests out of tidegate's package,
            // and git would obey the ignore files.
            put_file(folder, path.trim_end_matches(".template"), Some(text.replace(PLACEHOLDER, &name).as_bytes()))?;
        }
    }
    Ok(())
}
