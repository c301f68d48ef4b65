//! Calls and their arguments, in the same shape for every language.

use tree_sitter::Node;

use super::nodes::{Syntax, one_line};
use super::walk::{PendingCall, Walk};
use crate::model::outline::{Argument, ArgumentKind, Call};
use crate::syntax::grammar::Role;

const MAX_CODE_BYTES: usize = 80;
/// Deeper items are data, not something that the callee is told.
const MAX_NESTING: usize = 3;

impl<'t> Walk<'t> {
    pub fn call(&mut self, node: Node<'t>, receiver: Option<Node<'t>>, name: Node<'t>, arguments: Option<Node<'t>>) {
        let receiver = receiver.map(|receiver| self.unwrapped(receiver));
        let mut found = Vec::new();
        for (position, argument) in (0..).zip(arguments.map(Syntax::parts).unwrap_or_default()) {
            self.argument(argument, position, None, 0, &mut found);
        }
        let (argument_nodes, values) = found.into_iter().unzip();
        let call = Call {
            receiver: receiver.and_then(|receiver| self.dotted(receiver)).unwrap_or_default(),
            name: self.dotted(name).unwrap_or_default(),
            line: name.line(),
            end_line: node.end_line(),
            arguments: values,
            on: None,
            inside: None,
            assigned_to: self.assigned_to(node),
            decorates: None,
        };
        self.calls.push(PendingCall { node, call, on: receiver.map(|it| it.id()), arguments, argument_nodes });
    }

    /// A call among a macro's tokens, of whose arguments only the number is known.
    pub fn unparsed_call(&mut self, name: Node<'t>, list: Node<'t>) {
        let tokens: Vec<Node> = list.children(&mut list.walk()).collect();
        let inside = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
        // A comma between `<>` or `||` separates no arguments.
        let kind = if inside.iter().any(|it| matches!(it.kind(), "<" | "|")) {
            ArgumentKind::Spread
        } else {
            ArgumentKind::Other
        };
        let given = inside.split(|token| token.kind() == ",").filter(|tokens| !tokens.is_empty());
        let argument = |(position, tokens): (u32, &[Node])| match tokens {
            [only] if self.role(*only) == Role::Text => {
                Argument { position, key: None, kind: ArgumentKind::Text, value: self.string_value(*only), call: None }
            }
            _ => Argument { position, key: None, kind, value: String::new(), call: None },
        };
        let arguments = (0..).zip(given).map(argument).collect();
        self.call(name, None, name, None);
        if let Some(pending) = self.calls.last_mut() {
            (pending.call.arguments, pending.call.end_line) = (arguments, list.end_line());
        }
    }

    /// Says which symbol the call just noted decorates.
    pub fn decorates(&mut self, symbol: Option<Node>) {
        let name = symbol.map(|symbol| self.label(symbol));
        if let Some(pending) = self.calls.last_mut() {
            pending.call.decorates = name;
        }
    }

    /// A name or a path of names, joined by dots.
    pub fn dotted(&self, node: Node) -> Option<String> {
        let (text, role) = (self.text(node), self.role(node));
        let plain = text.len() <= MAX_CODE_BYTES && !text.contains(['(', '[', '"', '\'']);
        let is_name = matches!(role, Role::Variable | Role::Member)
            || matches!(text, "this" | "self" | "super" | "import" | "import.meta");
        (is_name || role == Role::Path && plain)
            .then(|| text.replace("::", ".").replace(|c: char| c.is_whitespace() || c == '?', ""))
    }

    /// The expression inside any parentheses, casts and `await`.
    pub fn unwrapped(&self, node: Node<'t>) -> Node<'t> {
        let inner = |node: &Node<'t>| self.passes_value(*node).then(|| node.parts().first().copied()).flatten();
        std::iter::successors(Some(node), inner).last().unwrap_or(node)
    }

    fn passes_value(&self, node: Node) -> bool {
        let named = [
            "await_expression",
            "await",
            "try_expression",
            "reference_expression",
            "as_expression",
            "satisfies_expression",
            "non_null_expression",
        ];
        self.role(node) == Role::Wrapper || named.contains(&node.kind())
    }

    fn assigned_to(&self, node: Node) -> Option<String> {
        let parent = self.ancestors.iter().rev().find(|parent| !self.passes_value(**parent))?;
        let target = self.language.assignment_target(*parent).filter(|target| !target.encloses(node))?;
        Some(self.dotted(target).unwrap_or_else(|| one_line(self.text(target), MAX_CODE_BYTES)))
    }

    fn argument(
        &self,
        node: Node<'t>,
        position: u32,
        key: Option<&str>,
        depth: usize,
        found: &mut Vec<(usize, Argument)>,
    ) {
        let node = self.unwrapped(node);
        let (role, before) = (self.role(node), found.len());
        match role {
            Role::Pair if depth <= MAX_NESTING => {
                if let [name, .., value] = node.parts()[..] {
                    self.argument(value, position, Some(&self.label(self.unwrapped(name))), depth, found);
                }
            }
            Role::List | Role::Record if depth < MAX_NESTING => {
                for item in node.field("body").unwrap_or(node).parts() {
                    let shorthand = self.dotted(item).filter(|_| role == Role::Record);
                    self.argument(item, position, shorthand.as_deref().or(key), depth + 1, found);
                }
            }
            _ => {}
        }
        if found.len() > before {
            return;
        }
        let (kind, value) = match role {
            Role::Call => (ArgumentKind::Call, String::new()),
            Role::Function => (ArgumentKind::Function, self.first_parameter(node).unwrap_or_default()),
            Role::Spread if depth == 0 => (ArgumentKind::Spread, String::new()),
            _ => match (self.joined_text(node, 0), self.dotted(node)) {
                (Some(text), _) => (ArgumentKind::Text, text),
                (_, Some(name)) => (ArgumentKind::Name, name),
                _ => (
                    ArgumentKind::Other,
                    Some(self.text(node)).filter(|it| it.len() <= MAX_CODE_BYTES).unwrap_or("").into(),
                ),
            },
        };
        found.push((node.id(), Argument { position, key: key.map(String::from), kind, value, call: None }));
    }

    /// A string, or strings and other things joined by `+`.
    fn joined_text(&self, node: Node<'t>, depth: usize) -> Option<String> {
        if self.role(node) == Role::Text {
            return Some(self.string_value(node));
        }
        node.field("operator").filter(|operator| operator.kind() == "+" && depth < 8)?;
        let sides = [node.field("left")?, node.field("right")?].map(|side| self.joined_text(side, depth + 1));
        sides.iter().any(Option::is_some).then(|| sides.map(|side| side.unwrap_or_else(|| "{}".into())).concat())
    }

    fn first_parameter(&self, function: Node<'t>) -> Option<String> {
        let list = function.field("parameters").or_else(|| function.field("parameter"))?;
        let mut inwards = std::iter::successors(Some(list), |node| node.parts().first().copied());
        inwards.find(|node| self.role(*node) == Role::Variable).map(|name| self.text(name).into())
    }
}
