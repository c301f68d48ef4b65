//! Short ways to move around a syntax tree.

use std::cell::RefCell;
use std::num::NonZeroU16;

use rustc_hash::FxHashMap;
use tree_sitter::{Language, Node};

const MAX_PARTS_BY_NUMBER: usize = 3;

/// A field's name in one grammar.
type FieldName = (Language, &'static str);

thread_local! {
    /// tree-sitter finds a field by comparing its name with each of the grammar's, which takes a tenth of a walk.
    static FIELD_IDS: RefCell<FxHashMap<FieldName, Option<NonZeroU16>>> = RefCell::default();
}

pub trait Syntax<'t>: Sized {
    fn field(self, name: &'static str) -> Option<Node<'t>>;

    /// Its named children, without comments.
    fn parts(self) -> Vec<Node<'t>>;

    /// Its first child of a kind, keywords included.
    fn child_of_kind(self, kind: &str) -> Option<Node<'t>>;

    /// Its two operands, if it applies this binary operator.
    fn operands(self, operator: &str) -> Option<[Node<'t>; 2]>;

    fn line(self) -> u32;

    fn end_line(self) -> u32;

    fn encloses(self, other: Node) -> bool;
}

impl<'t> Syntax<'t> for Node<'t> {
    fn field(self, name: &'static str) -> Option<Node<'t>> {
        let look_up = |(grammar, name): &FieldName| grammar.field_id_for_name(name);
        let id =
            FIELD_IDS.with_borrow_mut(|ids| *ids.entry((self.language().to_owned(), name)).or_insert_with_key(look_up));
        self.child_by_field_id(id?.get())
    }

    fn parts(self) -> Vec<Node<'t>> {
        let count = self.named_child_count();
        // Asking by number starts from the first child each time, and a cursor has to be allocated.
        if count <= MAX_PARTS_BY_NUMBER {
            return (0..count as u32).filter_map(|at| self.named_child(at)).filter(|child| !child.is_extra()).collect();
        }
        self.named_children(&mut self.walk()).filter(|child| !child.is_extra()).collect()
    }

    fn child_of_kind(self, kind: &str) -> Option<Node<'t>> {
        self.children(&mut self.walk()).find(|child| child.kind() == kind)
    }

    fn operands(self, operator: &str) -> Option<[Node<'t>; 2]> {
        if self.field("operator")?.kind() != operator {
            return None;
        }
        Some([self.field("left")?, self.field("right")?])
    }

    fn line(self) -> u32 {
        self.start_position().row as u32 + 1
    }

    fn end_line(self) -> u32 {
        let end = self.end_position();
        // A node that takes in its line break ends at the start of the next row.
        let line = if end.column == 0 { end.row } else { end.row + 1 };
        self.line().max(line as u32)
    }

    fn encloses(self, other: Node) -> bool {
        self.start_byte() <= other.start_byte() && other.end_byte() <= self.end_byte()
    }
}

/// The text on one line, cut to `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    words.skip(1).take(limit).collect()
}
