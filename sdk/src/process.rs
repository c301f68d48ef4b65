//! Commands. Needs `grant.run` or `grant.commands`.

pub use crate::bindings::tidegate::step::process::*;

/// A shell exits with this when it cannot find a program.
const NOT_FOUND: i32 = 127;

impl Command {
    /// A program and its arguments, to run at the root of the draft.
    pub fn new<S: Into<String>>(argv: impl IntoIterator<Item = S>) -> Self {
        Self {
            configured: None,
            argv: argv.into_iter().map(Into::into).collect(),
            dir: String::new(),
            env: Vec::new(),
            tree: Tree::Draft,
            edits: Vec::new(),
            setup_key: None,
            timeout_ms: None,
        }
    }

    /// One of the user's `[commands]`, with further arguments.
    pub fn configured<S: Into<String>>(name: &str, arguments: impl IntoIterator<Item = S>) -> Self {
        Self { configured: Some(name.into()), ..Self::new(arguments) }
    }

    pub fn dir(self, dir: &str) -> Self {
        Self { dir: dir.into(), ..self }
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// What a shell said, if it could not find the program.
    pub fn missing_program(&self) -> Option<String> {
        if self.exit_code != Some(NOT_FOUND) {
            return None;
        }
        Some(self.output_tails(500).pop().unwrap_or_default())
    }

    /// How it ended, to follow the command's name in a sentence.
    pub fn ending(&self) -> String {
        if self.timed_out {
            return "ran out of time".into();
        }
        match self.exit_code {
            Some(code) => format!("exited with {code}"),
            None => "was ended by a signal".into(),
        }
    }

    /// The end of each stream that has output, at most `bytes` of each, without colours.
    pub fn output_tails(&self, bytes: usize) -> Vec<String> {
        let mut tails = Vec::new();
        for stream in [&self.stdout, &self.stderr] {
            // The codes would take up the room, and a cut could leave half of one.
            let plain = anstream::adapter::strip_str(stream).to_string();
            let text = plain.trim_end();
            if !text.is_empty() {
                let start = text.ceil_char_boundary(text.len().saturating_sub(bytes));
                tails.push(text[start..].to_string());
            }
        }
        tails
    }

    /// The text of a file that the command left in [`scratch_dir`].
    pub fn scratch_file(&self, name: &str) -> Option<&str> {
        let (_, text) = self.scratch_files.iter().find(|(file_name, _)| file_name == name)?;
        Some(text)
    }
}
