//! Turns what a walk noted into an outline.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tree_sitter::Node;
use xxhash_rust::xxh3::xxh3_64;

use super::nodes::{Syntax, one_line};
use super::notes::{Declaration, Test};
use super::tokens::{Token, code_hash, shape_hash};
use super::walk::Walk;
use crate::model::outline::{Assertion, Call, FileOutline, Mention, Span, Symbol, TestCase};

const MAX_SIGNATURE_CHARS: usize = 240;
const MAX_DOC_CHARS: usize = 1500;
const COMMENT_MARKS: [char; 4] = ['/', '*', '#', '!'];

/// A call that later calls may stand inside.
struct OpenCall<'t> {
    index: u32,
    node: Node<'t>,
    argument_list: Node<'t>,
}

impl<'t> Walk<'t> {
    pub fn finish(mut self, partial: bool) -> FileOutline {
        self.assertions.sort_by_key(Node::start_byte);
        let test_nodes: Vec<Node> = self.test_sections.iter().map(|section| section.node).collect();
        let spans =
            self.test_sections.iter().map(|section| Span { line: section.line, end_line: section.node.end_line() });
        let mut mentions: Vec<Mention> =
            self.mentions.drain().map(|(name, lines)| Mention { name: name.into(), lines }).collect();
        mentions.sort_unstable_by(|one, other| one.name.cmp(&other.name));
        FileOutline {
            language: self.language.name().into(),
            partial,
            code_hash: code_hash(&self.tokens),
            loose_hash: self.loose_hash(),
            behaviour: super::behaviour::of(&self.tokens_without(0..self.tokens.len(), &test_nodes)),
            test_sections: spans.collect(),
            symbols: self.symbols(),
            tests: self.test_cases(),
            mentions,
            calls: self.linked_calls(),
            imports: self.imports,
            literals: self.literals,
        }
    }

    /// A hash of the code outside symbols, imports and test sections.
    fn loose_hash(&self) -> u64 {
        let mut left_out: Vec<Node> = self.declarations.iter().flat_map(Declaration::extent).collect();
        left_out.extend(&self.import_statements);
        left_out.extend(self.test_sections.iter().map(|section| section.node));
        code_hash(&self.tokens_without(0..self.tokens.len(), &left_out))
    }

    fn range(&self, node: Node) -> Range<usize> {
        self.token_ranges.get(&node.id()).cloned().unwrap_or_default()
    }

    fn tokens_of(&self, node: Node) -> &[Token] {
        &self.tokens[self.range(node)]
    }

    fn tokens_without(&self, range: Range<usize>, left_out: &[Node]) -> Vec<Token> {
        let mut holes: Vec<_> = left_out.iter().map(|node| self.range(*node)).filter(|hole| !hole.is_empty()).collect();
        holes.sort_by_key(|hole| hole.start);
        let mut kept = Vec::new();
        let mut next = range.start;
        for hole in holes {
            // Holes may overlap, or lie outside the range. Then there is nothing between them.
            kept.extend(self.tokens.get(next..hole.start.min(range.end)).unwrap_or_default());
            next = next.max(hole.end);
        }
        kept.extend(self.tokens.get(next..range.end).unwrap_or_default());
        kept
    }

    fn symbols(&self) -> Vec<Symbol> {
        let mut nested = vec![Vec::new(); self.declarations.len()];
        for declaration in &self.declarations {
            if let Some(around) = declaration.around {
                nested[around].extend(declaration.extent());
            }
        }
        let mut symbols: Vec<Symbol> = Vec::new();
        for (declaration, nested) in self.declarations.iter().zip(nested) {
            let around = declaration.around.map(|index| &symbols[index]);
            symbols.push(self.symbol(declaration, around, &nested));
        }
        symbols
    }

    /// `nested` are the declarations directly inside it, whose code does not count as its own.
    fn symbol(&self, declaration: &Declaration, around: Option<&Symbol>, nested: &[Node]) -> Symbol {
        let mut tokens = self.tokens_without(self.range(declaration.node), nested);
        for attribute in &declaration.attributes {
            tokens.extend(self.tokens_of(*attribute));
        }
        // Without its name, a symbol is still recognised once it is renamed.
        let own_name = xxh3_64(declaration.name.as_bytes());
        tokens.retain(|token| token.hash != own_name);

        let mut interface = Vec::new();
        for node in &declaration.interface {
            interface.extend(self.tokens_of(*node));
        }
        let first = declaration.attributes.first().copied().unwrap_or(declaration.outer);
        Symbol {
            name: declaration.name.clone(),
            kind: declaration.kind.into(),
            parent: declaration.parent.as_ref().or(around.map(|symbol| &symbol.name)).cloned(),
            exported: self.is_exported(declaration, around),
            line: first.line(),
            end_line: declaration.outer.end_line(),
            signature: self.signature(declaration),
            parameters: declaration.parameters.clone(),
            interface_hash: shape_hash(&interface),
            code_hash: code_hash(&tokens),
            shape_hash: shape_hash(&tokens),
            doc: declaration.doc.clone().unwrap_or_else(|| self.comment_above(first)),
        }
    }

    fn is_exported(&self, declaration: &Declaration, around: Option<&Symbol>) -> bool {
        if let Some(around) = around {
            return declaration.public && around.exported;
        }
        let Some(parent) = &declaration.parent else {
            return declaration.public || self.exported_names.contains(&declaration.name);
        };
        // It is declared apart from its type, which may be in another file.
        let mut top_level = self.declarations.iter().filter(|other| other.around.is_none() && other.parent.is_none());
        let owner = top_level.find(|other| other.name == *parent);
        declaration.public && owner.is_none_or(|owner| self.is_exported(owner, None))
    }

    fn signature(&self, declaration: &Declaration) -> String {
        let node = declaration.node;
        let end = declaration.body.map_or(node.end_byte(), |body| body.start_byte());
        let start = declaration.signature_start.unwrap_or(node).start_byte();
        let text = one_line(self.source.get(start..end).unwrap_or_default(), MAX_SIGNATURE_CHARS);
        let trimmed = text.trim_end_matches("=>").trim_end_matches([' ', ':', '=', ',', ';']);
        trimmed.replace("( ", "(").replace(" )", ")")
    }

    /// The unbroken run of comments that ends on the line above the node.
    fn comment_above(&self, node: Node) -> String {
        let end = self.comments.partition_point(|comment| comment.end_byte() <= node.start_byte());
        let mut start = end;
        let mut top_line = node.line();
        while start > 0 && self.comments[start - 1].end_line() + 1 == top_line {
            start -= 1;
            top_line = self.comments[start].line();
        }
        let lines = self.comments[start..end].iter().flat_map(|comment| self.text(*comment).lines());
        let bare_lines: Vec<&str> = lines.map(|line| line.trim().trim_matches(COMMENT_MARKS).trim()).collect();
        bare_lines.join("\n").trim().chars().take(MAX_DOC_CHARS).collect()
    }

    fn test_cases(&self) -> Vec<TestCase> {
        let mut cases = Vec::new();
        let mut around: Vec<&Test> = Vec::new();
        for test in &self.tests {
            around.retain(|outer| outer.node.encloses(test.node));
            if !test.is_suite {
                cases.push(TestCase {
                    name: test.name.clone(),
                    suites: around.iter().map(|suite| suite.name.clone()).collect(),
                    line: test.line,
                    end_line: test.node.end_line(),
                    skipped: test.skipped || around.iter().any(|suite| suite.skipped),
                    focused: test.focused || around.iter().any(|suite| suite.focused),
                    code_hash: code_hash(self.tokens_of(test.node)),
                    assertions: self.assertions_in(test.node),
                });
            }
            around.push(test);
        }
        cases
    }

    fn assertions_in(&self, test: Node) -> Vec<Assertion> {
        let first = self.assertions.partition_point(|node| node.start_byte() < test.start_byte());
        let mut assertions = Vec::new();
        for &node in &self.assertions[first..] {
            if node.start_byte() >= test.end_byte() {
                break;
            }
            let code_hash = code_hash(self.tokens_of(node));
            assertions.push(Assertion { line: node.line(), end_line: node.end_line(), code_hash });
        }
        assertions
    }

    /// The calls, with each link to another one turned from a node id into an index.
    fn linked_calls(&mut self) -> Vec<Call> {
        let indexes: FxHashMap<usize, u32> = self.calls.iter().map(|pending| pending.node.id()).zip(0..).collect();
        let mut open: Vec<OpenCall> = Vec::new();
        let mut calls = Vec::new();
        for (index, pending) in (0..).zip(std::mem::take(&mut self.calls)) {
            let mut call = pending.call;
            open.retain(|outer| outer.node.encloses(pending.node));
            let innermost = open.iter().rfind(|outer| outer.argument_list.encloses(pending.node));
            call.inside = innermost.map(|outer| outer.index);
            call.on = pending.receiver_id.and_then(|id| indexes.get(&id).copied());
            for (argument, id) in call.arguments.iter_mut().zip(pending.argument_ids) {
                argument.call = indexes.get(&id).copied();
            }
            if let Some(argument_list) = pending.argument_list {
                open.push(OpenCall { index, node: pending.node, argument_list });
            }
            calls.push(call);
        }
        calls
    }
}
