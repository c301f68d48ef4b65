//! What a source file declares and uses, in one shape for all languages.

use serde::{Deserialize, Serialize};

/// The lists of an outline. Those not asked for come back empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    Symbols,
    Imports,
    Calls,
    Literals,
    Tests,
    Mentions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// A destructured parameter is named by its fields, as in `{a, b}`.
    pub name: String,
    pub optional: bool,
    /// It takes any number of arguments.
    pub variadic: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    /// `function`, `method`, `class`, `type`, `field` or `constant`.
    pub kind: String,
    /// The name of the symbol or type that it belongs to.
    pub parent: Option<String>,
    /// Code outside the file can use it.
    pub exported: bool,
    pub line: u32,
    pub end_line: u32,
    /// Its declaration without the body, on one line.
    pub signature: String,
    pub parameters: Vec<Parameter>,
    /// A hash of its parameters and types.
    pub interface_hash: u64,
    /// A hash of its code, without its name, layout, comments or the
    /// symbols nested in it.
    pub code_hash: u64,
    /// Like `code_hash`, and also blind to the names of local variables.
    pub shape_hash: u64,
    /// The comment that documents it.
    pub doc: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// The name in the other module: `*` for all of it, `default` for its
    /// default export.
    pub name: String,
    /// The name here: `*` when all names keep theirs.
    pub alias: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    /// The module as written. Empty where a file exports a symbol of its
    /// own under another name.
    pub specifier: String,
    pub line: u32,
    pub bindings: Vec<Binding>,
    /// The bindings are exported again.
    pub reexport: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    Text,
    Name,
    Call,
    Function,
    Spread,
    Other,
}

/// An argument. A list or record literal gives one for each of its items.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub position: u32,
    /// The keyword or field that it is given under.
    pub key: Option<String>,
    pub kind: ArgumentKind,
    /// A text's content with `{}` for each computed part, a name with its
    /// dots, a function's first parameter, or other code if it is short.
    pub value: String,
    /// For a call, its index in `outline.calls`.
    pub call: Option<u32>,
}

/// A call, construction, decorator or macro use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The dotted name that it is called on, if any: `app` in `app.get()`.
    pub receiver: String,
    pub name: String,
    pub line: u32,
    pub end_line: u32,
    pub arguments: Vec<Argument>,
    /// The index of the call on whose result it is called.
    pub on: Option<u32>,
    /// The index of the call among whose arguments it stands.
    pub inside: Option<u32>,
    /// The variable that takes its result.
    pub assigned_to: Option<String>,
    /// The name of the symbol that it decorates.
    pub decorates: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Literal {
    /// A text's content with `{}` for each computed part, or a number.
    pub value: String,
    pub is_text: bool,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assertion {
    pub line: u32,
    pub end_line: u32,
    pub code_hash: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestCase {
    pub name: String,
    /// The groups that hold it, outermost first.
    pub suites: Vec<String>,
    pub line: u32,
    pub end_line: u32,
    pub skipped: bool,
    /// It keeps the file's other tests from running.
    pub focused: bool,
    pub code_hash: u64,
    pub assertions: Vec<Assertion>,
}

/// Where a name occurs in code. Comments and strings do not count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    pub name: String,
    pub lines: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub line: u32,
    pub end_line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileOutline {
    pub language: String,
    /// Some of the file did not parse, so absence proves nothing.
    pub partial: bool,
    /// A hash of all code, without layout or comments.
    pub code_hash: u64,
    /// A hash of the code outside symbols, imports and test sections.
    pub loose_hash: u64,
    pub behaviour: Behaviour,
    /// The parts of the file that only tests compile.
    pub test_sections: Vec<Span>,
    pub symbols: Vec<Symbol>,
    pub imports: Vec<Dependency>,
    pub calls: Vec<Call>,
    pub literals: Vec<Literal>,
    pub tests: Vec<TestCase>,
    pub mentions: Vec<Mention>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub name: String,
    pub text: String,
    pub line: u32,
    /// Its byte offset in the text that `repo.read` gives.
    pub start: u32,
}

/// Hashes of a file's code, less its tests.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Behaviour {
    pub without_types: u64,
    /// Also without styles, wording, log lines, imports and lists of exports.
    pub logic: u64,
}
