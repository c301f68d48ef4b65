//! Test cases and assertions, as the usual runners spell them.

use tree_sitter::Node;

use crate::syntax::grammar::Role;
use crate::syntax::nodes::Syntax;
use crate::syntax::notes::Test;
use crate::syntax::walk::Walk;

const SUITES: &[&str] = &["describe", "xdescribe", "fdescribe", "suite"];
const CASES: &[&str] = &["it", "test", "xit", "xtest", "fit", "specify"];
const SKIPS: &[&str] = &["skip", "todo", "fixme", "xit", "xtest", "xdescribe"];
const FOCUSES: &[&str] = &["only", "fit", "fdescribe"];
/// The methods of a test's context, `t`, that assert nothing.
const CONTEXT_HELPERS: &[&str] =
    &["plan", "end", "test", "after", "before", "beforeEach", "afterEach", "teardown", "mock", "diagnostic"];
const MAX_CHAIN_LINKS: usize = 16;

pub fn call<'t>(walk: &mut Walk<'t>, node: Node<'t>, callee: Node<'t>, argument_list: Node<'t>) {
    let chain = chain(walk, callee);
    let arguments = argument_list.parts();
    let is_suite = has_any(&chain, SUITES) || chain == ["context"];
    let has_test_name = (is_suite || has_any(&chain, CASES)) && !chain.contains(&"step");
    if has_test_name && (has_body(walk, &arguments) || chain.contains(&"todo")) {
        let Some(&title) = arguments.first() else { return };
        let options = options_set(walk, &arguments);
        let skipped = has_any(&chain, SKIPS) || has_any(&options, SKIPS);
        let focused = has_any(&chain, FOCUSES) || options.contains(&"only");
        walk.tests.push(Test { is_suite, skipped, focused, ..Test::new(&walk.label(title), node) });
    } else if matches!(chain[..], ["t" | "this" | "ctx" | "context" | "test", "skip" | "todo"]) {
        walk.skip_test_around(node);
    } else if asserts(&chain) {
        walk.assertion(node);
    }
}

fn has_any(names: &[&str], wanted: &[&str]) -> bool {
    names.iter().any(|name| wanted.contains(name))
}

/// Whether something after the title may be a function.
fn has_body(walk: &Walk, arguments: &[Node]) -> bool {
    arguments
        .iter()
        .skip(1)
        .any(|argument| matches!(walk.role(*argument), Role::Function | Role::Variable | Role::Call))
}

/// The keys in an argument such as `{ skip: true }`, less those that are set to `false`.
fn options_set<'t>(walk: &Walk<'t>, arguments: &[Node]) -> Vec<&'t str> {
    let mut options = Vec::new();
    for object in arguments.iter().filter(|argument| argument.kind() == "object") {
        for pair in object.parts() {
            let Some(key) = pair.field("key") else { continue };
            if pair.field("value").is_none_or(|value| walk.text(value) != "false") {
                options.push(walk.text(key));
            }
        }
    }
    options
}

fn asserts(chain: &[&str]) -> bool {
    match chain {
        ["t", method, ..] if !CONTEXT_HELPERS.contains(method) => true,
        ["expect", helper] if is_matcher(helper) => false,
        _ => chain.iter().any(|name| name.starts_with("expect") || name.starts_with("assert") || *name == "should"),
    }
}

/// A matcher such as `expect.any()` only describes a value.
fn is_matcher(name: &str) -> bool {
    name.starts_with("any") || name.ends_with("Containing") || name.ends_with("Matching")
}

/// The names along a callee: `it.each(rows)` gives `it`, `each`.
fn chain<'t>(walk: &Walk<'t>, callee: Node<'t>) -> Vec<&'t str> {
    let mut names = Vec::new();
    let mut link = callee;
    for _ in 0..MAX_CHAIN_LINKS {
        if let Some(property) = link.field("property") {
            names.push(walk.text(property));
        } else if matches!(link.kind(), "identifier" | "this") {
            names.push(walk.text(link));
        }
        let Some(inner) = link.field("object").or_else(|| link.field("function")) else { break };
        link = walk.unwrapped(inner);
    }
    names.reverse();
    names
}
