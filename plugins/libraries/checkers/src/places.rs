//! The few ways in which checkers say where an error is.

use tidegate_language::checking::Place;

use crate::problems::output_forms;

/// The place that a line of output names, with its path as written. `previous` is the line before.
pub fn read(line: &str, previous: &str) -> Option<Place> {
    // `--> a.rs:1:2`, under the message.
    if let Some(rest) = line.strip_prefix("--> ") {
        return Some(Place { message: previous.into(), ..read_plain(rest)? });
    }
    if let Some((head, text)) = line.strip_prefix("::").and_then(|rest| rest.split_once("::")) {
        return read_annotation(head, text);
    }
    for format in output_forms().filter_map(|forms| forms.own_format.as_ref()) {
        if (format.matches)(line) {
            return (format.read)(line);
        }
    }
    read_plain(line)
}

/// Reads `path:1:2: message` and `path(1,2): message`.
fn read_plain(line: &str) -> Option<Place> {
    line.match_indices([':', '(']).find_map(|(at, _)| Place::after_path(&line[..at], &line[at + 1..]))
}

/// Reads GitHub's `::error file=a.js,line=1,title=rule::message`.
fn read_annotation(head: &str, text: &str) -> Option<Place> {
    let (level, properties) = head.split_once(' ')?;
    let property = |name: &str| properties.split(',').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let level = if level == "notice" { "note" } else { level };
    let message = format!("{level} {}: {text}", property("title").unwrap_or_default());
    Some(Place { path: property("file")?.into(), line: property("line")?.parse().ok(), message })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_form_gives_path_line_and_message() {
        for (line, expected) in [
            ("a.py:3:1: F401 unused", Some("a.py 3 F401 unused")),
            ("a.ts(3,1): error TS2322: no", Some("a.ts 3 error TS2322: no")),
            ("a.py:3:1 - error: no", Some("a.py 3 error: no")),
            ("--> a.rs:3:1", Some("a.rs 3 the line before")),
            ("::notice title=rule,file=a.js,line=3::no", Some("a.js 3 note rule: no")),
            ("1590680326283 ERROR \"a.svelte\" 3:16 \"no\"", Some("a.svelte 3 error \"no\"")),
            ("Found 2 errors: see above", None),
        ] {
            let place = super::read(line, "the line before");
            let shown = place.map(|place| format!("{} {} {}", place.path, place.line.unwrap(), place.message));
            assert_eq!(shown.as_deref(), expected, "{line}");
        }
    }
}
