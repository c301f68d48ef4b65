//! A command's output, written to the run's logs as it is printed.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use crate::checkout::secrets::{Secrets, ends_inside_a_key};
use crate::process::{Stream, Tail};

/// Past this, only the end of the output is kept, and written when the command has ended.
const MAX_LIVE_BYTES: usize = 1 << 20;
const MAX_END_BYTES: usize = 1 << 20;

pub struct CommandLog {
    /// None for a run that is not recorded, and once the file has been made.
    path: Option<PathBuf>,
    /// Made with the first output, so that a silent command leaves none.
    file: Option<File>,
    command_line: String,
    secrets: Arc<Secrets>,
    /// Of stdout and stderr. Half a line may hold half a secret, which would not be masked.
    unfinished_lines: [Vec<u8>; 2],
    received: usize,
    /// The end of what came after `MAX_LIVE_BYTES`.
    rest: Tail,
}

impl CommandLog {
    pub fn new(path: Option<PathBuf>, command_line: String, secrets: Arc<Secrets>) -> Self {
        Self {
            path,
            file: None,
            command_line,
            secrets,
            unfinished_lines: Default::default(),
            received: 0,
            rest: Tail::default(),
        }
    }

    pub fn push(&mut self, stream: Stream, piece: &[u8]) {
        let waiting = &mut self.unfinished_lines[stream as usize];
        waiting.extend(piece);
        // A secret that is known only by its look has no space in it, so a progress line can be shown word by word.
        let has_values = self.secrets.knows_values();
        let may_cut_at = |byte: &u8| *byte == b'\n' || (!has_values && *byte == b' ');
        let ready_bytes = if waiting.len() > MAX_LIVE_BYTES {
            waiting.len()
        } else if is_in_a_key(waiting) {
            0
        } else {
            waiting.iter().rposition(may_cut_at).map_or(0, |end| end + 1)
        };
        let ready: Vec<u8> = waiting.drain(..ready_bytes).collect();
        self.received += ready.len();
        if self.received > MAX_LIVE_BYTES {
            self.rest.push(&ready);
        } else {
            self.write(self.secrets.mask(&String::from_utf8_lossy(&ready)).as_bytes());
        }
    }

    /// A log that cannot be written is no reason to stop the command.
    fn write(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        if let Some(path) = self.path.take() {
            let _ = std::fs::create_dir_all(path.parent().unwrap_or(&path));
            self.file = File::create(path).ok();
            self.write(format!("$ {}\n", self.secrets.mask(&self.command_line)).as_bytes());
        }
        if let Some(file) = &mut self.file {
            let _ = file.write_all(bytes);
        }
    }
}

/// A private key is known only once all of it is there, and its first line has spaces.
fn is_in_a_key(output: &[u8]) -> bool {
    let text = String::from_utf8_lossy(output);
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    last_line.contains("-----BEGIN") || ends_inside_a_key(&text)
}

impl Drop for CommandLog {
    fn drop(&mut self) {
        self.rest.push(&self.unfinished_lines.concat());
        let rest = self.secrets.mask(&std::mem::take(&mut self.rest).text());
        let start = rest.ceil_char_boundary(rest.len().saturating_sub(MAX_END_BYTES));
        if start > 0 {
            self.write("\n[Some output is left out here.]\n".as_bytes());
        }
        self.write(&rest.as_bytes()[start..]);
    }
}
