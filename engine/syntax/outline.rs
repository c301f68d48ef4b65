//! Turns what a walk noted into an outline.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::nodes::{Syntax, one_line};
use super::walk::{Declaration, Token, Walk};
use crate::model::outline::{Assertion, Call, FileOutline, Mention, Span, Symbol, TestCase};

const MAX_SIGNATURE_CHARS: usize = 240;
const MAX_DOC_CHARS: usize = 1500;

impl<'t> Walk<'t> {
    pub fn finish(mut self, partial: bool) -> FileOutline {
        self.assertions.sort_by_key(Node::start_byte);
        let declared = self.declarations.iter().flat_map(|(it, _)| it.attributes.iter().copied().chain([it.outer]));
        let accounted = declared.chain(self.wiring.iter().copied()).chain(self.test_sections.iter().map(|it| it.1));
        let mention = |(name, lines): (&&str, &Vec<u32>)| Mention { name: name.to_string(), lines: lines.clone() };
        FileOutline {
            language: self.language.name().into(),
            partial,
            code_hash: hash(&self.tokens),
            loose_hash: hash(&self.tokens_without(0..self.tokens.len(), accounted)),
            test_sections: self.test_sections.iter().map(|it| Span { line: it.0, end_line: it.1.end_line() }).collect(),
            symbols: self.symbols(),
            tests: self.test_cases(),
            mentions: self.mentions.iter().map(mention).collect(),
            calls: self.linked_calls(),
            imports: self.imports,
            literals: self.literals,
        }
    }

    fn range(&self, node: Node) -> Range<usize> {
        self.token_ranges.get(&node.id()).cloned().unwrap_or_default()
    }

    fn tokens_without(&self, range: Range<usize>, holes: impl Iterator<Item = Node<'t>>) -> Vec<Token> {
        let mut holes: Vec<_> = holes.map(|node| self.range(node)).filter(|hole| !hole.is_empty()).collect();
        holes.sort_by_key(|hole| hole.start);
        let (mut kept, mut at) = (Vec::new(), range.start);
        for hole in holes.into_iter().chain(std::iter::once(range.end..range.end)) {
            kept.extend(self.tokens.get(at..hole.start.min(range.end)).unwrap_or_default());
            at = at.max(hole.end);
        }
        kept
    }

    fn symbols(&self) -> Vec<Symbol> {
        let mut nested = vec![Vec::new(); self.declarations.len()];
        for (declaration, around) in &self.declarations {
            around.inspect(|&around| {
                nested[around].extend(declaration.attributes.iter().copied().chain([declaration.outer]))
            });
        }
        let mut symbols: Vec<Symbol> = Vec::new();
        for ((declaration, around), nested) in self.declarations.iter().zip(nested) {
            let own_name = xxh3_64(declaration.name.as_bytes());
            let mut tokens = self.tokens_without(self.range(declaration.node), nested.into_iter());
            tokens.extend(declaration.attributes.iter().flat_map(|node| &self.tokens[self.range(*node)]));
            tokens.retain(|token| token.hash != own_name);
            let first = declaration.attributes.first().copied().unwrap_or(declaration.outer);
            let interface = declaration.interface.iter().flat_map(|node| &self.tokens[self.range(*node)]);
            symbols.push(Symbol {
                name: declaration.name.clone(),
                kind: declaration.kind.into(),
                parent: declaration.parent.clone().or_else(|| Some(symbols[(*around)?].name.clone())),
                exported: self.is_exported(declaration, around.map(|around| &symbols[around])),
                line: first.line(),
                end_line: declaration.outer.end_line(),
                signature: self.signature(declaration),
                parameters: declaration.parameters.clone(),
                interface_hash: shape_hash(&interface.copied().collect::<Vec<_>>()),
                code_hash: hash(&tokens),
                shape_hash: shape_hash(&tokens),
                doc: declaration.doc.clone().unwrap_or_else(|| self.comment_above(first)),
            });
        }
        symbols
    }

    fn is_exported(&self, declaration: &Declaration, around: Option<&Symbol>) -> bool {
        match (around, &declaration.parent) {
            (Some(around), _) => declaration.public && around.exported,
            (None, None) => declaration.public || self.exported_names.contains(&declaration.name),
            // Declared apart from its type, which may be in another file.
            (None, Some(parent)) => {
                let owner = self
                    .declarations
                    .iter()
                    .find(|(it, around)| around.is_none() && it.parent.is_none() && it.name == *parent);
                declaration.public && owner.is_none_or(|(owner, _)| self.is_exported(owner, None))
            }
        }
    }

    fn signature(&self, declaration: &Declaration) -> String {
        let node = declaration.node;
        let end = declaration.body.map_or(node.end_byte(), |body| body.start_byte());
        let text = one_line(self.source.get(node.start_byte()..end).unwrap_or_default(), MAX_SIGNATURE_CHARS);
        text.trim_end_matches("=>").trim_end_matches([' ', ':', '=', ',', ';']).replace("( ", "(").replace(" )", ")")
    }

    fn comment_above(&self, node: Node) -> String {
        let before = &self.comments[..self.comments.partition_point(|comment| comment.end_byte() <= node.start_byte())];
        let (mut line, mut start) = (node.line(), before.len());
        while start > 0 && before[start - 1].end_line() + 1 == line {
            start -= 1;
            line = before[start].line();
        }
        let lines = before[start..].iter().flat_map(|comment| self.text(*comment).lines());
        let bare = lines.map(|line| line.trim().trim_matches(['/', '*', '#', '!']).trim());
        bare.collect::<Vec<_>>().join("\n").trim().chars().take(MAX_DOC_CHARS).collect()
    }

    fn test_cases(&self) -> Vec<TestCase> {
        let mut cases = Vec::new();
        let mut around: Vec<&super::walk::Test> = Vec::new();
        for test in &self.tests {
            around.retain(|outer| outer.node.encloses(test.node));
            let suites = around.iter().map(|suite| suite.name.clone()).collect();
            around.push(test);
            if test.is_suite {
                continue;
            }
            let first = self.assertions.partition_point(|it| it.start_byte() < test.node.start_byte());
            let inside = self.assertions[first..].iter().take_while(|it| it.start_byte() < test.node.end_byte());
            let code_hash = |node: Node| hash(&self.tokens[self.range(node)]);
            cases.push(TestCase {
                name: test.name.clone(),
                suites,
                line: test.line,
                end_line: test.node.end_line(),
                skipped: around.iter().any(|it| it.skipped),
                focused: around.iter().any(|it| it.focused),
                code_hash: code_hash(test.node),
                assertions: inside
                    .map(|it| Assertion { line: it.line(), end_line: it.end_line(), code_hash: code_hash(*it) })
                    .collect(),
            });
        }
        cases
    }

    fn linked_calls(&mut self) -> Vec<Call> {
        let indexes: HashMap<usize, u32> = self.calls.iter().map(|pending| pending.node.id()).zip(0..).collect();
        // The calls that are still open, each with its argument list.
        let mut open: Vec<(u32, Node, Node)> = Vec::new();
        let mut calls = Vec::new();
        for (pending, index) in std::mem::take(&mut self.calls).into_iter().zip(0..) {
            let mut call = pending.call;
            open.retain(|(_, whole, _)| whole.encloses(pending.node));
            call.inside = open.iter().rfind(|(_, _, list)| list.encloses(pending.node)).map(|it| it.0);
            call.on = pending.on.and_then(|id| indexes.get(&id).copied());
            for (argument, id) in call.arguments.iter_mut().zip(pending.argument_nodes) {
                argument.call = indexes.get(&id).copied();
            }
            open.extend(pending.arguments.map(|list| (index, pending.node, list)));
            calls.push(call);
        }
        calls
    }
}

fn hash(tokens: &[Token]) -> u64 {
    combine(tokens.iter().map(|token| token.hash))
}

/// Numbers local variables by first use, so renaming one changes nothing.
fn shape_hash(tokens: &[Token]) -> u64 {
    let locals: HashSet<u64> = tokens.iter().filter(|token| token.declares).map(|token| token.hash).collect();
    let mut numbers = HashMap::new();
    combine(tokens.iter().map(|token| {
        let next = u64::MAX - numbers.len() as u64;
        if token.is_variable && locals.contains(&token.hash) {
            *numbers.entry(token.hash).or_insert(next)
        } else {
            token.hash
        }
    }))
}

fn combine(hashes: impl Iterator<Item = u64>) -> u64 {
    let mut hasher = Xxh3Default::new();
    hashes.for_each(|hash| hasher.update(&hash.to_le_bytes()));
    hasher.digest()
}
