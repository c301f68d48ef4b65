//! The Python that no run-time test would check.

use tree_sitter::Node;

use crate::syntax::behaviour::{self, Bearing};
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::Walk;

const TYPE_MAKERS: [&str; 4] = ["TypeVar", "ParamSpec", "TypeVarTuple", "NewType"];
/// A class with one of these in a base's name reads its annotations when it runs.
const READS_ANNOTATIONS: [&str; 5] = ["Model", "Settings", "Schema", "NamedTuple", "Struct"];

pub fn of(walk: &Walk, node: Node, kind: &str) -> Bearing {
    let text_of = |field| node.field(field).map_or("", |part| walk.text(part));
    let is_about_types = match kind {
        "type" => !is_field_at_run_time(walk, 1),
        "->" | "type_parameter" | "type_alias_statement" => true,
        ":" => matches!(walk.parent_kind(0), "typed_parameter" | "typed_default_parameter" | "assignment"),
        "class_definition" => text_of("superclasses").contains("TypedDict") || only_annotates(walk, node),
        // The brackets of a generic base class, and all in them.
        _ if is_in_generic_base(walk, node) => true,
        "if_statement" => text_of("condition").ends_with("TYPE_CHECKING"),
        "decorated_definition" => node.parts().iter().any(|part| walk.text(*part).ends_with("overload")),
        "assignment" if text_of("left") == "__all__" => return Bearing::Surface,
        "assignment" if node.field("right").is_none() => !is_field_at_run_time(walk, 0),
        "assignment" => {
            let maker = text_of("right").split('(').next().unwrap_or_default();
            text_of("type").ends_with("TypeAlias") || TYPE_MAKERS.iter().any(|known| maker.ends_with(known))
        }
        "import_statement" | "import_from_statement" | "future_import_statement" => return Bearing::Surface,
        "expression_statement" if behaviour::is_log_statement(node, walk.source) => return Bearing::Surface,
        _ => false,
    };
    if is_about_types { Bearing::Types } else { Bearing::Logic }
}

/// Whether a class is nothing but annotations that nothing reads when it runs.
fn only_annotates(walk: &Walk, class: Node) -> bool {
    let is_annotation = |statement: &Node| {
        statement.child(0).is_some_and(|first| first.kind() == "assignment" && first.field("right").is_none())
    };
    walk.parent_kind(0) != "decorated_definition"
        && !has_base_that_reads_annotations(walk, class)
        && class.field("body").is_some_and(|body| body.parts().iter().all(is_annotation))
}

fn has_base_that_reads_annotations(walk: &Walk, class: Node) -> bool {
    let bases = class.field("superclasses").map_or("", |bases| walk.text(bases));
    READS_ANNOTATIONS.iter().any(|name| bases.contains(name))
}

fn is_in_generic_base(walk: &Walk, node: Node) -> bool {
    walk.parent_kind(0) == "subscript"
        && walk.parent_kind(2) == "class_definition"
        && walk.parent(0).is_some_and(|base| base.start_byte() != node.start_byte())
}

/// Whether the assignment that is `up` levels above the visited node declares a field of a data class or a model.
fn is_field_at_run_time(walk: &Walk, up: usize) -> bool {
    let Some(class) = walk.parent(up + 2).filter(|class| class.kind() == "class_definition") else { return false };
    if walk.parent_kind(up) != "expression_statement" {
        return false;
    }
    walk.parent_kind(up + 3) == "decorated_definition" || has_base_that_reads_annotations(walk, class)
}
