//! Code that nobody expects a test to check: it logs, times, declares a flag, or is marked or meant as out of reach.

use tidegate_analysis::languages::in_vocabulary;
use tidegate_languages::{PROVING, for_path};
use tidegate_text::words;

/// A call of any method of these only logs.
const LOGGERS: &[&str] = &["console", "log", "logger", "logging", "slog", "tracing", "warnings"];
/// A call of a function of such a name does too.
const LOGGING_FUNCTIONS: &[&str] = &["trace", "debug", "info", "warn", "deprecate", "usedebugvalue"];
const BRANCHING_WORDS: &[&str] = &["if", "elif", "switch", "match"];
const ARM_WORDS: &[&str] = &["else", "case", "default", "except", "catch"];
const TIMING_WORDS: &[&str] = &["sleep", "timeout", "deadline", "elapsed", "duration"];

pub struct Exempt {
    lines: Vec<String>,
    marks: &'static [&'static str],
    machine_checks: &'static [&'static str],
    /// The project's own names for such checks.
    machine_flags: Vec<String>,
}

impl Exempt {
    pub fn new(path: &str, text: &str, machine_flags: Vec<String>) -> Self {
        let mutation = for_path(PROVING, path).map(|language| language.mutation());
        Self {
            lines: text.lines().map(String::from).collect(),
            marks: mutation.map_or(&[], |mutation| mutation.needs_no_test),
            machine_checks: mutation.map_or(&[], |mutation| mutation.machine_checks),
            machine_flags,
        }
    }

    /// Whether a statement, over however many lines, only logs or declares a flag.
    pub fn statement(&self, text: &str) -> bool {
        let Some((callee, _)) = text.split_once('(') else { return false };
        let names: Vec<&str> = words::words(callee).collect();
        let is_among = |list: &[&str], name: &str| list.contains(&name.trim_start_matches('_').to_lowercase().as_str());
        let is_logging = names.iter().any(|name| is_among(LOGGERS, name))
            || names.last().is_some_and(|name| is_among(LOGGING_FUNCTIONS, name));
        (!callee.contains([' ', '=']) && is_logging)
            || (names.len() > 1 && names.last().is_some_and(|name| in_vocabulary(name, |words| words.flag_makers)))
    }

    pub fn line(&self, number: u32) -> bool {
        let index = number as usize - 1;
        let Some(line) = self.lines.get(index) else { return false };
        if words::parts(line).iter().any(|part| TIMING_WORDS.contains(&part.as_str())) || self.checks_machine(line) {
            return true;
        }
        let is_marked =
            |at: &usize| self.has_mark(&self.lines[*at]) || (*at > 0 && self.is_marking_comment(&self.lines[at - 1]));
        self.with_openers(index).iter().any(is_marked)
    }

    /// Whether a line is in a branch that only some machines take.
    pub fn depends_on_machine(&self, number: u32) -> bool {
        let openers = self.with_openers(number as usize - 1);
        openers.into_iter().flat_map(|opener| self.conditions_of(opener)).any(|line| self.branches_on_machine(line))
    }

    /// The line at an index and, since an `else` depends on them too, the conditions before it.
    fn conditions_of(&self, index: usize) -> Vec<&str> {
        let depth = indent(&self.lines[index]);
        let mut conditions = Vec::new();
        for line in self.lines[..=index].iter().rev().filter(|line| indent(line) == depth) {
            conditions.push(line.as_str());
            if words::words(line).next().is_some_and(|first| !matches!(first, "else" | "elif")) {
                break;
            }
        }
        conditions
    }

    fn branches_on_machine(&self, line: &str) -> bool {
        self.checks_machine(line) && is_a_branch(line)
    }

    /// A line, and each that opens a block around it.
    pub fn lines_that_open(&self, number: u32) -> Vec<&str> {
        self.with_openers(number as usize - 1).into_iter().map(|at| self.lines[at].as_str()).collect()
    }

    /// The number of the line that opens the block around a line, if that is a branch.
    pub fn branch_around(&self, number: u32) -> Option<u32> {
        let opener = *self.with_openers(number as usize - 1).get(1)?;
        if opens_a_branch(&self.lines[opener]) { Some(opener as u32 + 1) } else { None }
    }

    /// The indexes of a line, and of each that opens a block around it.
    fn with_openers(&self, index: usize) -> Vec<usize> {
        let mut found = Vec::new();
        let mut depth = usize::MAX;
        for (at, line) in self.lines.iter().enumerate().take(index + 1).rev() {
            if indent(line) < depth && !line.trim().is_empty() {
                // After a list over several lines, the line that began it opens the block too.
                depth = if line.trim_start().starts_with(')') { indent(line) + 1 } else { indent(line) };
                found.push(at);
            }
        }
        found
    }

    fn checks_machine(&self, line: &str) -> bool {
        self.machine_checks.iter().any(|check| words::contains(line, check))
            || (is_a_branch(line) && self.machine_flags.iter().any(|flag| words::contains(line, flag)))
    }

    fn has_mark(&self, line: &str) -> bool {
        self.marks.iter().any(|mark| line.contains(mark))
    }

    fn is_marking_comment(&self, line: &str) -> bool {
        line.trim_start().starts_with(['/', '#']) && self.has_mark(line)
    }
}

/// An arm that has no condition of its own counts too.
pub fn opens_a_branch(code: &str) -> bool {
    is_a_branch(code) || words::words(code).next().is_some_and(|first| ARM_WORDS.contains(&first))
}

fn is_a_branch(line: &str) -> bool {
    words::words(line).any(|word| BRANCHING_WORDS.contains(&word))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_branch_of_a_check_of_the_machine_depends_on_it() {
        let text = "def f():\n    if not WIN:\n        a()\n    else:\n        b()\n    if WINDOW:\n        c()\n";
        let exempt = Exempt::new("a.py", text, vec!["WIN".into()]);
        assert_eq!([3, 5, 7].map(|line| exempt.depends_on_machine(line)), [true, true, false]);
        assert_eq!([2, 3].map(|line| exempt.line(line)), [true, false]);
    }

    #[test]
    fn what_follows_a_return_for_some_machines_still_needs_a_test() {
        let text = "def f():\n    a()\n    if NEW:\n        return 1\n    b()\ndef g():\n    c()\n";
        let exempt = Exempt::new("a.py", text, vec!["NEW".into()]);
        assert_eq!([2, 4, 5].map(|line| exempt.depends_on_machine(line)), [false, true, false]);
    }

    #[test]
    fn a_block_is_opened_by_the_first_line_of_its_signature() {
        let text = "class A:\n    def f(self):\n        a()\n    def g(\n        self,\n    ):\n        b()\n";
        let exempt = Exempt::new("a.py", text, Vec::new());
        assert_eq!(exempt.lines_that_open(7), ["        b()", "    ):", "    def g(", "class A:"]);
    }

    #[test]
    fn a_name_alone_is_no_check_of_the_machine() {
        let game = Exempt::new("a.py", "def f():\n    if outcome == Result.WIN:\n        return 'WIN'\n", Vec::new());
        assert_eq!([game.line(2), game.line(3), game.depends_on_machine(3)], [false; 3]);
        assert!(!Exempt::new("a.js", "function f(isWindows) {\n  g();\n}\n", Vec::new()).depends_on_machine(2));
    }

    #[test]
    fn logging_timing_and_marked_blocks_are_exempt() {
        let text = "def f():\n    if a:  # pragma: no cover\n        b()\n    c()\n    time.sleep(1)\n";
        let exempt = Exempt::new("a.py", text, Vec::new());
        assert_eq!([2, 3, 4, 5].map(|line| exempt.line(line)), [true, true, false, true]);
        for (statement, expected) in [
            ("self._logger.info(\n'a')", true),
            ("parser.add_argument('--a')", true),
            ("useDebugValue(slice)", true),
            ("size = math.log(2)", false),
            ("login(user)", false),
            ("info.update(more)", false),
        ] {
            assert_eq!(exempt.statement(statement), expected, "{statement}");
        }
    }
}
