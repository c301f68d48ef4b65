//! What Python needs before a shell line runs.

use tidegate_language::commands::Commands;
use tidegate_language::commands::shell::quote;
use tidegate_sdk::process;
use tidegate_text::paths;

use super::Python;

impl Commands for Python {
    fn shell_code(&self) -> &'static str {
        include_str!("support/environment.sh")
    }

    /// An editable install names the checkout, and would have the tests load that code.
    fn set_up_private_copy(&self) -> Option<String> {
        Some(make_importable(&process::support_file("sitecustomize.py", include_str!("support/sitecustomize.py"))))
    }

    fn check_words(&self) -> &'static [&'static str] {
        &["ruff", "mypy", "flake8"]
    }
}

/// A shell command that lets Python import the module in a file.
pub fn make_importable(file: &str) -> String {
    format!("export PYTHONPATH={}\"${{PYTHONPATH:+:$PYTHONPATH}}\"", quote(paths::folder(file)))
}
