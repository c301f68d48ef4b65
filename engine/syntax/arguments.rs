//! Calls and their arguments, in the same shape for every language.

use tree_sitter::Node;

use super::grammar::Role;
use super::nodes::{Syntax, one_line};
use super::notes::PendingCall;
use super::walk::Walk;
use crate::model::outline::{Argument, ArgumentKind, Call};

const MAX_CODE_BYTES: usize = 80;
/// Deeper items are data, not something that the callee is told.
const MAX_NESTING: usize = 3;
/// How far a chain of joined strings is followed.
const MAX_JOINS: usize = 8;

/// A call's arguments, with the id of each one's node.
#[derive(Default)]
struct Found {
    arguments: Vec<Argument>,
    ids: Vec<usize>,
}

impl<'t> Walk<'t> {
    pub fn call(
        &mut self,
        node: Node<'t>,
        receiver: Option<Node<'t>>,
        name: Node<'t>,
        argument_list: Option<Node<'t>>,
    ) {
        let receiver = receiver.map(|receiver| self.unwrapped(receiver));
        let mut found = Found::default();
        if let Some(list) = argument_list {
            for (position, argument) in (0..).zip(list.parts()) {
                self.argument(argument, position, None, 0, &mut found);
            }
        }
        let call = Call {
            receiver: receiver.and_then(|receiver| self.dotted(receiver)).unwrap_or_default(),
            name: self.dotted(name).unwrap_or_default(),
            line: name.line(),
            end_line: node.end_line(),
            arguments: found.arguments,
            on: None,
            inside: None,
            assigned_to: self.assigned_to(node),
            decorates: None,
        };
        let receiver_id = receiver.map(|receiver| receiver.id());
        self.calls.push(PendingCall { node, call, receiver_id, argument_list, argument_ids: found.ids });
    }

    /// Says which symbol the call just noted decorates.
    pub fn decorates(&mut self, symbol: Option<Node>) {
        let name = symbol.map(|symbol| self.label(symbol));
        if let Some(pending) = self.calls.last_mut() {
            pending.call.decorates = name;
        }
    }

    /// A name or a path of names, joined by plain dots however it was written.
    pub fn dotted(&self, node: Node) -> Option<String> {
        let text = self.text(node);
        let is_name = match self.role(node) {
            Role::Variable | Role::Member => true,
            Role::Path => text.len() <= MAX_CODE_BYTES && !text.contains(['(', '[', '"', '\'']),
            _ => self.language.is_keyword_name(text),
        };
        if !is_name {
            return None;
        }
        if !text.contains(|character: char| character.is_whitespace() || matches!(character, ':' | '?')) {
            return Some(text.into());
        }
        Some(text.replace("::", ".").replace(|character: char| character.is_whitespace() || character == '?', ""))
    }

    /// The expression inside any parentheses, casts and the like.
    pub fn unwrapped(&self, mut node: Node<'t>) -> Node<'t> {
        while self.passes_value(node) {
            let Some(&inner) = node.parts().first() else { break };
            node = inner;
        }
        node
    }

    fn passes_value(&self, node: Node) -> bool {
        let kind = node.kind();
        self.language.role(node, kind) == Role::Wrapper || self.language.passes_value(kind)
    }

    fn assigned_to(&self, call: Node) -> Option<String> {
        let parent = self.ancestors.iter().rfind(|parent| !self.passes_value(**parent))?;
        let target = self.language.assignment_target(*parent)?;
        if target.encloses(call) {
            return None;
        }
        Some(self.dotted(target).unwrap_or_else(|| one_line(self.text(target), MAX_CODE_BYTES)))
    }

    /// Adds the items of a list or a record one by one, and anything else as it is.
    fn argument(&self, node: Node<'t>, position: u32, key: Option<&str>, depth: usize, found: &mut Found) {
        let node = self.unwrapped(node);
        let role = self.role(node);
        let count_before = found.arguments.len();
        match role {
            Role::Pair if depth <= MAX_NESTING => {
                if let [name, .., value] = node.parts()[..] {
                    self.argument(value, position, Some(&self.label(self.unwrapped(name))), depth, found);
                }
            }
            Role::List | Role::Record if depth < MAX_NESTING => {
                for item in self.language.item_list(node).parts() {
                    // A bare name in a record is its own key.
                    let own_key = if role == Role::Record { self.dotted(item) } else { None };
                    self.argument(item, position, own_key.as_deref().or(key), depth + 1, found);
                }
            }
            _ => {}
        }
        if found.arguments.len() > count_before {
            return;
        }
        let (kind, value) = match role {
            Role::Call => (ArgumentKind::Call, String::new()),
            Role::Function => (ArgumentKind::Function, self.first_parameter(node).unwrap_or_default()),
            Role::Spread if depth == 0 => (ArgumentKind::Spread, String::new()),
            _ => self.kind_and_value(node),
        };
        found.arguments.push(Argument { position, key: key.map(String::from), kind, value, call: None });
        found.ids.push(node.id());
    }

    fn kind_and_value(&self, node: Node<'t>) -> (ArgumentKind, String) {
        if let Some(text) = self.joined_text(node, 0) {
            return (ArgumentKind::Text, text);
        }
        if let Some(name) = self.dotted(node) {
            return (ArgumentKind::Name, name);
        }
        let code = self.text(node);
        (ArgumentKind::Other, if code.len() <= MAX_CODE_BYTES { code.into() } else { String::new() })
    }

    /// A string, or strings joined with other things, each of which is given as `{}`.
    fn joined_text(&self, node: Node<'t>, depth: usize) -> Option<String> {
        if self.role(node) == Role::Text {
            return Some(self.string_value(node));
        }
        if depth >= MAX_JOINS {
            return None;
        }
        let [left, right] = self.language.joined_sides(node)?.map(|side| self.joined_text(side, depth + 1));
        if left.is_none() && right.is_none() {
            return None;
        }
        Some([left.as_deref().unwrap_or("{}"), right.as_deref().unwrap_or("{}")].concat())
    }

    fn first_parameter(&self, function: Node<'t>) -> Option<String> {
        let mut node = self.language.parameter_list(function)?;
        while self.role(node) != Role::Variable {
            node = *node.parts().first()?;
        }
        Some(self.text(node).into())
    }
}
