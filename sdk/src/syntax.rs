//! What source files declare and use, in one shape for all languages.

pub use crate::bindings::tidegate::step::syntax::*;
#[cfg(not(target_arch = "wasm32"))]
pub use crate::testing::syntax::{behaviours, extensions, find_mentions, outline, query, resolve};

/// One file's outline, if it has one. Use [`outline`] for many.
pub fn outline_of(tree: Tree, path: &str, parts: &[Part]) -> Option<FileOutline> {
    outline(tree, &[path.into()], parts).pop()?.ok()
}

impl FileOutline {
    /// The innermost symbol around a line.
    pub fn symbol_at(&self, line: u32) -> Option<&Symbol> {
        let around = self.symbols.iter().filter(|symbol| symbol.holds(line));
        around.min_by_key(|symbol| symbol.end_line - symbol.line)
    }

    /// The innermost test around a line.
    pub fn test_at(&self, line: u32) -> Option<&TestCase> {
        let around = self.tests.iter().filter(|test| test.holds(line));
        around.min_by_key(|test| test.end_line - test.line)
    }

    pub fn in_test_section(&self, line: u32) -> bool {
        self.test_sections.iter().any(|span| (span.line..=span.end_line).contains(&line))
    }
}

impl Symbol {
    pub fn holds(&self, line: u32) -> bool {
        (self.line..=self.end_line).contains(&line)
    }
}

impl TestCase {
    pub fn holds(&self, line: u32) -> bool {
        (self.line..=self.end_line).contains(&line)
    }
}

impl Call {
    /// The text given without a key at a position.
    pub fn text_at(&self, position: u32) -> Option<&str> {
        for argument in &self.arguments {
            if argument.kind == ArgumentKind::Text && argument.position == position && argument.key.is_none() {
                return Some(&argument.value);
            }
        }
        None
    }

    /// The arguments given under any of these keywords or fields.
    pub fn keyed<'a>(&'a self, keys: &'a [&str]) -> impl Iterator<Item = &'a Argument> {
        let wanted = |argument: &&Argument| argument.key.as_deref().is_some_and(|key| keys.contains(&key));
        self.arguments.iter().filter(wanted)
    }

    /// How many arguments it has, unless it spreads a list.
    pub fn arity(&self) -> Option<usize> {
        if self.arguments.iter().any(|argument| argument.kind == ArgumentKind::Spread) {
            return None;
        }
        // A list or record literal gives several entries with one position, so the entries cannot be counted.
        match self.arguments.last() {
            Some(last) => Some(last.position as usize + 1),
            None => Some(0),
        }
    }
}
