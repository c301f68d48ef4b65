//! Path patterns, as users and steps write them.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::model::error::Result;

/// `*` stays within a folder, and `**` crosses folders.
#[derive(Clone, Default)]
pub struct Globs(GlobSet);

impl Globs {
    pub fn new<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = pattern.as_ref();
            // The two mean the same, but only the second is matched without compiling a regular expression.
            let plain = |it: char| it.is_alphanumeric() || ".-_".contains(it);
            let by_extension = pattern.strip_prefix("**/*.").is_some_and(|rest| rest.chars().all(plain));
            set.add(match by_extension {
                true => GlobBuilder::new(&pattern["**/".len()..]).build()?,
                false => GlobBuilder::new(pattern).literal_separator(true).build()?,
            });
        }
        Ok(Self(set.build()?))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    /// Like `matches`, but no patterns at all let every path through.
    pub fn admits(&self, path: &str) -> bool {
        self.0.is_empty() || self.matches(path)
    }
}
