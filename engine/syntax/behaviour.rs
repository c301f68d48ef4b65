//! Hashes of what a file does, which leave out what no run-time test would check.

use tree_sitter::Node;

use super::nodes::Syntax;
use super::tokens::{CLOSE, OPEN, Token, combine};
use crate::model::outline::Behaviour;

const LOGGERS: [&str; 6] = ["console", "log", "logger", "logging", "slog", "tracing"];
/// `fatal` and `panic` are not here, since they end the program.
const LOG_LEVELS: [&str; 9] = ["log", "print", "trace", "debug", "info", "warn", "error", "exception", "critical"];
const MIN_SENTENCE_WORDS: usize = 3;
const QUERY_WORDS: [&str; 8] = ["select", "insert", "update", "delete", "create", "alter", "from", "where"];

/// What a piece of code bears on. Each hash takes in the code from one of these on.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Bearing {
    Types,
    /// Styles, wording, log lines, imports and lists of exports.
    Surface,
    Logic,
}

pub fn of(tokens: &[Token]) -> Behaviour {
    Behaviour { without_types: hash_from(Bearing::Surface, tokens), logic: hash_from(Bearing::Logic, tokens) }
}

/// A node that is left with one child counts as that child, so a name is the same with and without its annotation.
fn hash_from(least: Bearing, tokens: &[Token]) -> u64 {
    let mut values = Vec::new();
    let mut starts = Vec::new();
    for token in tokens.iter().filter(|token| token.bearing >= least) {
        match token.hash {
            OPEN => starts.push(values.len()),
            CLOSE => {
                let start = starts.pop().unwrap_or(0);
                if values.len() > start + 1 {
                    let combined = combine(values[start..].iter().copied());
                    values.truncate(start);
                    values.push(combined);
                }
            }
            hash => values.push(hash),
        }
    }
    combine(values.into_iter())
}

/// Whether a called name, such as `this.logger.warn` or `log::info`, only writes to a log.
pub fn is_logging(callee: &str) -> bool {
    let mut names = callee.rsplit(['.', ':']).filter(|name| !name.is_empty());
    let (Some(level), Some(logger)) = (names.next(), names.next()) else { return false };
    let level = level.to_lowercase();
    LOGGERS.iter().any(|known| logger.trim_start_matches('_').eq_ignore_ascii_case(known))
        && LOG_LEVELS.iter().any(|known| level.starts_with(known))
}

/// Whether a statement is nothing but a call that logs.
pub fn is_log_statement(statement: Node, source: &str) -> bool {
    let callee = statement.named_child(0).and_then(|call| call.field("function"));
    callee.and_then(|callee| source.get(callee.byte_range())).is_some_and(is_logging)
}

/// Whether a text is a sentence for people, as against a query, a pattern or a command.
pub fn is_wording(text: &str) -> bool {
    let words: Vec<&str> = text.split(' ').collect();
    let is_plain = |word: &&str| {
        let bare = word.trim_matches(['.', ',', ':', '!', '?', '(', ')', '"', '\'', '`']);
        bare == "{}" || (!bare.starts_with('-') && bare.chars().all(|c| c.is_alphabetic() || matches!(c, '\'' | '-')))
    };
    let is_query = |word: &&str| QUERY_WORDS.iter().any(|known| **word == known.to_uppercase());
    words.len() >= MIN_SENTENCE_WORDS && words.iter().all(is_plain) && !words.iter().any(is_query)
}

#[cfg(test)]
mod tests {
    use super::Bearing::{self, Logic, Surface, Types};
    use crate::syntax::samples::behaviour_of;

    #[test]
    fn an_edit_bears_on_types_on_the_surface_or_on_logic() {
        for (path, before, after, expected) in [
            ("a.py", "def f(a, b=1):\n  x = a\n", "def f(a: int, b: int = 1) -> None:\n  x: int = a\n", Types),
            ("a.py", "class A:\n  x = 1\n", "class A:\n  y: int\n  x: int = 1\n", Types),
            ("a.py", "@dataclass\nclass A:\n  x: int\n", "@dataclass\nclass A:\n  x: int\n  y: int\n", Logic),
            ("a.py", "x = 1\n", "import os\n__all__ = ['x']\nx = 1\nlogger.info(x)\n", Surface),
            ("a.py", "raise E('heat is to low')\n", "raise E('heat is too low')\n", Surface),
            ("a.py", "run('SELECT a FROM b')\n", "run('SELECT c FROM b')\n", Logic),
            ("a.py", "if a:\n  b()\nc()\n", "if a:\n  b()\n  c()\n", Logic),
            ("a.ts", "const f = (a) => g(a);", "type A = 1; const f = (a?: A): A => g<A>(a! as A);", Types),
            (
                "a.tsx",
                "const a = <b className='x'>Hi</b>;",
                "const a = <b className={cn('y')} style={s}>Ho</b>;",
                Surface,
            ),
            ("a.tsx", "const a = <b href='x' />;", "const a = <b href='y' />;", Logic),
            ("a.js", "x = (a + b) * c;", "x = a + b * c;", Logic),
            ("a.js", "x = a ? b : c;", "x = a ? c : b;", Logic),
            ("a.go", "package a\nfunc F() { g() }", "package a\nfunc F() { slog.Info(\"x\"); g() }", Surface),
            ("a.go", "package a\nfunc F() { g() }", "package a\nfunc F() { log.Fatal(\"x\"); g() }", Logic),
            ("a.rs", "fn f() { g(); }", "use a::b;\nfn f() { debug!(\"x\"); g(); }", Surface),
        ] {
            let [before, after] = [before, after].map(|text| behaviour_of(path, text));
            let found: Bearing = if before.without_types == after.without_types {
                Types
            } else if before.logic == after.logic {
                Surface
            } else {
                Logic
            };
            assert!(found == expected, "{path}: {}", found as u8);
        }
    }
}
