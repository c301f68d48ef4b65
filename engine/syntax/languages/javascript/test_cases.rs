//! Test cases and assertions, as the usual runners spell them.

use tree_sitter::Node;

use crate::syntax::grammar::Role;
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::{Test, Walk};

pub fn call<'t>(walk: &mut Walk<'t>, node: Node<'t>, callee: Node<'t>, arguments: Node<'t>) -> Option<()> {
    let chain = chain(walk, callee);
    let has = |names: &[&str]| chain.iter().any(|name| names.contains(name));
    let arguments = arguments.parts();
    let is_suite = has(&["describe", "xdescribe", "fdescribe", "suite"]) || chain == ["context"];
    let declares = is_suite || has(&["it", "test", "xit", "xtest", "fit", "specify"]);
    let has_body =
        arguments.iter().skip(1).any(|it| matches!(walk.role(*it), Role::Function | Role::Variable | Role::Call));
    if declares && !has(&["step"]) && (has_body || has(&["todo"])) {
        let options = arguments.iter().filter(|it| it.kind() == "object").flat_map(|it| it.parts());
        let set = options.filter(|pair| pair.field("value").is_none_or(|value| walk.text(value) != "false"));
        let options: Vec<&str> = set.filter_map(|pair| Some(walk.text(pair.field("key")?))).collect();
        let skips = ["skip", "todo", "fixme", "xit", "xtest", "xdescribe"];
        walk.tests.push(Test {
            name: walk.label(*arguments.first()?),
            node,
            line: node.line(),
            is_suite,
            skipped: has(&skips) || options.iter().any(|option| skips.contains(option)),
            focused: has(&["only", "fit", "fdescribe"]) || options.contains(&"only"),
        });
    } else if matches!(chain[..], ["t" | "this" | "ctx" | "context" | "test", "skip" | "todo"]) {
        walk.skip_test_around(node);
    } else if asserts(&chain) {
        walk.assertion(node);
    }
    None
}

fn asserts(chain: &[&str]) -> bool {
    let context_helpers =
        ["plan", "end", "test", "after", "before", "beforeEach", "afterEach", "teardown", "mock", "diagnostic"];
    match chain {
        ["t", method, ..] if !context_helpers.contains(method) => true,
        // A matcher such as `expect.any()` only describes a value.
        ["expect", helper]
            if helper.starts_with("any") || helper.ends_with("Containing") || helper.ends_with("Matching") =>
        {
            false
        }
        _ => chain.iter().any(|name| name.starts_with("expect") || name.starts_with("assert") || *name == "should"),
    }
}

/// The names along a callee: `it.each(rows)` gives `it`, `each`.
fn chain<'t>(walk: &Walk<'t>, callee: Node<'t>) -> Vec<&'t str> {
    let inner = |node: &Node<'t>| node.field("object").or_else(|| node.field("function")).map(|it| walk.unwrapped(it));
    let name = |node: Node<'t>| {
        node.field("property").or_else(|| (node.kind() == "identifier" || node.kind() == "this").then_some(node))
    };
    let mut names: Vec<_> =
        std::iter::successors(Some(callee), inner).take(16).filter_map(name).map(|it| walk.text(it)).collect();
    names.reverse();
    names
}
