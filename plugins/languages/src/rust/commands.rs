//! What Rust needs before a shell line or a test runs. cargo fetches and builds by itself.

use tidegate_language::commands::Commands;
use tidegate_language::installing::Installing;

use super::Rust;

impl Commands for Rust {
    fn shell_code(&self) -> &'static str {
        include_str!("support/environment.sh")
    }
}

impl Installing for Rust {}
