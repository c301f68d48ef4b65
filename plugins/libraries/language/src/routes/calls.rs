//! Questions about the calls of an outline.

use tidegate_sdk::syntax::{Argument, ArgumentKind, Call, FileOutline};

use super::verb;

/// The end of a dotted name: `list` of `orders.list`.
pub fn last_name(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

pub fn argument_at(call: &Call, position: u32) -> Option<&Argument> {
    call.arguments.iter().find(|argument| argument.position == position)
}

/// The first text under any of these keys.
pub fn keyed_text<'a>(call: &'a Call, keys: &'a [&str]) -> Option<&'a str> {
    let argument = call.keyed(keys).find(|argument| argument.kind == ArgumentKind::Text)?;
    Some(&argument.value)
}

/// Each HTTP method under any of these keys.
pub fn keyed_methods(call: &Call, keys: &[&str]) -> Vec<String> {
    call.keyed(keys).filter_map(|argument| verb(&argument.value)).map(String::from).collect()
}

/// The texts that are given without a key.
pub fn plain_texts(call: &Call) -> impl Iterator<Item = &Argument> {
    call.arguments.iter().filter(|argument| argument.kind == ArgumentKind::Text && argument.key.is_none())
}

pub fn has_function(call: &Call) -> bool {
    call.arguments.iter().any(|argument| argument.kind == ArgumentKind::Function)
}

/// A chain of calls, backwards from the one at an index: `c`, `b`, `a` for `a().b().c()`.
pub fn chain(outline: &FileOutline, last: Option<u32>) -> impl Iterator<Item = &Call> {
    let call_at = |index: u32| &outline.calls[index as usize];
    std::iter::successors(last.map(call_at), move |call| call.on.map(call_at))
}

/// Whether any part of any import's specifier is one of these packages.
pub fn imports_any(outline: &FileOutline, packages: &[&str]) -> bool {
    let mut parts = outline.imports.iter().flat_map(|import| import.specifier.split(['/', '.', ':', '@']));
    parts.any(|part| packages.contains(&part))
}
