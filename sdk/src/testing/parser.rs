//! Calls to a parser that the test supplies. They go as JSON, so that the SDK need not depend on any parser.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::PARSERS;
use crate::repo::Tree;

/// Answers questions about one tree's files.
///
/// It is given the name of a function of the step interface: `extensions`, `outline`, `resolve`, `query`, `files` or
/// `search`. With it comes an array of that function's arguments, without the tree. It gives the function's result.
/// Both are as serde writes the SDK's types, such as `[["a.js"], ["Symbols"]]` and `[{"Err": "it is binary"}]`.
pub type Parser = Box<dyn Fn(&str, Value) -> Value>;

pub(super) struct Parsers {
    pub base: Parser,
    pub head: Parser,
}

pub(super) fn is_given() -> bool {
    PARSERS.with_borrow(Option::is_some)
}

/// Panics if there is no usable answer, since an empty one could let a test pass by mistake.
pub(super) fn call<T: DeserializeOwned>(tree: Tree, function: &str, arguments: Value) -> T {
    let answer = PARSERS.with_borrow(|parsers| {
        let Some(parsers) = parsers else {
            panic!("the step calls `{function}`, so its test needs `Change::with_parser`");
        };
        match tree {
            Tree::Base => (parsers.base)(function, arguments),
            Tree::Head | Tree::Draft => (parsers.head)(function, arguments),
        }
    });
    match serde_json::from_value(answer) {
        Ok(answer) => answer,
        Err(error) => panic!("the parser's answer to `{function}` has the wrong shape: {error}"),
    }
}
