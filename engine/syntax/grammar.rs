//! What each language tells the shared walk.

use tree_sitter::Node;

use super::Files;
use super::walk::Walk;
use crate::model::error::Result;

/// The part that a kind of node plays.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Comment,
    /// A token that a formatter may add or drop.
    Layout,
    /// A node that a formatter may add or drop around its content.
    Wrapper,
    Text,
    Number,
    /// A name that may be a local variable's.
    Variable,
    /// Any other name.
    Member,
    /// Names joined by dots or their like.
    Path,
    Call,
    Function,
    List,
    Record,
    /// A key and its value, in a record or among arguments.
    Pair,
    Spread,
    Other,
}

/// Finds the repository's files for (importing file, specifier).
pub type Resolver<'a> = Box<dyn Fn(&str, &str) -> Result<Vec<String>> + Sync + 'a>;

pub trait Grammar: Sync {
    fn name(&self) -> &'static str;

    fn extensions(&self) -> &'static [&'static str];

    fn grammar(&self) -> tree_sitter::Language;

    /// The code to parse, at the same offsets, where the file also holds something else.
    fn embedded_code(&self, _file: &str) -> Option<String> {
        None
    }

    fn role(&self, node: Node, kind: &str) -> Role;

    /// Whether a variable's name in this field of this kind of node declares it.
    fn declares(&self, parent: &str, field: Option<&str>) -> bool;

    /// The target, if `parent` assigns to one.
    fn assignment_target<'t>(&self, parent: Node<'t>) -> Option<Node<'t>>;

    /// Records what a named node declares, imports, calls or tests. The result only lets `?` end it early.
    fn visit<'t>(&self, walk: &mut Walk<'t>, node: Node<'t>, kind: &str) -> Option<()>;

    fn resolver<'a>(&self, files: &'a Files, imports: &[(String, String)]) -> Result<Resolver<'a>>;
}
