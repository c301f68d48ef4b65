//! Between a file's bytes and the text that steps see.

const BOM: &str = "\u{feff}";

/// The text without a byte order mark or carriage returns, or why there is none.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    // git's own test for a binary file.
    if bytes[..bytes.len().min(8000)].contains(&0) {
        return Err("binary file".into());
    }
    if bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
        return Err("Git LFS pointer".into());
    }
    Ok(normalise(&String::from_utf8_lossy(bytes)))
}

pub fn normalise(text: &str) -> String {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    // Looking for one character is far quicker than looking for two.
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text.into() }
}

/// Gives new text the line ends and byte order mark of the file that it replaces.
pub fn styled_like(original: &str, text: &str) -> String {
    let text = normalise(text);
    let mostly_crlf = original.matches("\r\n").count() * 2 > original.matches('\n').count();
    let text = if mostly_crlf { text.replace('\n', "\r\n") } else { text };
    if original.starts_with(BOM) { format!("{BOM}{text}") } else { text }
}

/// Spells out control characters, line ends included, and those that reorder text.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push(character),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(character.escape_unicode()),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// The same, but with its line ends.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
