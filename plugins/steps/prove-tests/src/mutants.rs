//! Small wrong versions of changed lines.

use tidegate_analysis::roles;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::{self, Capture};

const MAX_MUTANTS: usize = 8;

pub struct Mutant {
    /// The whole file.
    pub text: String,
    /// What was changed, to follow "with".
    pub description: String,
}

fn query(family: &str) -> Option<&'static str> {
    Some(match family {
        "js" => {
            "(binary_expression operator: _ @operator) (augmented_assignment_expression operator: _ @operator) \
             (if_statement condition: (_) @condition) (ternary_expression condition: (_) @condition) \
             [(true) (false)] @boolean (number) @number (string_fragment) @text (return_statement (_) @result) \
             (arrow_function body: [(call_expression) (member_expression) (identifier)] @result) \
             (expression_statement (call_expression) @result)"
        }
        "py" => {
            "(binary_operator operator: _ @operator) (boolean_operator operator: _ @operator) \
             (comparison_operator operators: _ @operator) (augmented_assignment operator: _ @operator) \
             (if_statement condition: (_) @condition) [(true) (false)] @boolean [(integer) (float)] @number \
             (string_content) @text (return_statement (_) @result) (expression_statement (call) @result)"
        }
        "go" => {
            "(binary_expression operator: _ @operator) (assignment_statement operator: _ @operator) \
             (if_statement condition: (_) @condition) [(true) (false)] @boolean [(int_literal) (float_literal)] @number \
             (interpreted_string_literal_content) @text"
        }
        "rs" => {
            "(binary_expression operator: _ @operator) (compound_assignment_expr operator: _ @operator) \
             (if_expression condition: (_) @condition) (boolean_literal) @boolean [(integer_literal) (float_literal)] @number \
             (string_content) @text (function_item body: (block [(call_expression) (field_expression)] @result .))"
        }
        _ => return None,
    })
}

/// Mutants of the draft's file on the wanted lines, the subtlest first.
pub fn of(path: &str, wanted: impl Fn(u32) -> bool) -> Vec<Mutant> {
    let family = roles::family(path);
    let (Some(query), Some(text)) = (query(family), repo::text(Tree::Draft, path)) else { return Vec::new() };
    let captures = syntax::query(Tree::Draft, &[path.into()], query).into_iter().flatten().flatten();
    let mut swaps: Vec<(usize, Capture, String)> = captures
        .filter(|it| wanted(it.line))
        .filter_map(|it| swap(family, &it).map(|(rank, new)| (rank, it, new)))
        .collect();
    // Emptying a result is noticed by almost any check, so it counts only where there is nothing subtler.
    let has_subtle = swaps.iter().any(|swap| swap.1.name != "result" && swap.1.name != "text");
    swaps.retain(|swap| swap.1.name != "result" || !has_subtle);
    // One of each sort before a second of any.
    let mut seen = [0; 6];
    let with_turn = |swap: (usize, Capture, String)| {
        seen[swap.0] += 1;
        (seen[swap.0], swap)
    };
    let mut turns: Vec<_> = swaps.into_iter().map(with_turn).collect();
    turns.sort_by_key(|(turn, swap)| (*turn, swap.0));
    let mutant = |(_, (_, capture, new)): (usize, (usize, Capture, String))| {
        let (start, short) = (capture.start as usize, |code: &str| {
            code.lines().next().unwrap_or_default().chars().take(40).collect::<String>()
        });
        Mutant {
            text: format!("{}{new}{}", &text[..start], &text[start + capture.text.len()..]),
            description: format!("`{}` changed to `{}` at {path}:{}", short(&capture.text), short(&new), capture.line),
        }
    };
    turns.into_iter().take(MAX_MUTANTS).map(mutant).collect()
}

/// A capture's sort, and what to put in its place.
fn swap(family: &str, capture: &Capture) -> Option<(usize, String)> {
    const OPPOSITES: [(&str, &str); 14] = [
        ("+", "-"),
        ("*", "/"),
        ("<", ">="),
        (">", "<="),
        ("==", "!="),
        ("===", "!=="),
        ("&&", "||"),
        ("and", "or"),
        ("+=", "-="),
        ("in", "not in"),
        ("is", "is not"),
        ("true", "false"),
        ("True", "False"),
        ("%", "*"),
    ];
    let old = capture.text.as_str();
    let opposite = || {
        OPPOSITES
            .iter()
            .find_map(|(a, b)| (old == *a).then_some(*b).or((old == *b).then_some(*a)))
            .or((old == "??").then_some("&&"))
            .map(String::from)
    };
    Some(match (capture.name.as_str(), family) {
        ("operator", _) => (0, opposite()?),
        ("condition", "py") => (1, format!("not ({old})")),
        ("condition", _) if !old.starts_with("let ") => (1, format!("(!({old}))")),
        ("boolean", _) => (2, opposite()?),
        ("number", _) => (
            3,
            old.parse::<u32>()
                .map(|it| (u64::from(it) + 1).to_string())
                .or(old.parse::<f64>().map(|it| format!("{:?}", it + 1.0)))
                .ok()?,
        ),
        ("text", _) => (4, format!("{old}x")),
        ("result", "js") => (5, "undefined".into()),
        ("result", "py") => (5, "None".into()),
        ("result", _) => (5, "Default::default()".into()),
        _ => return None,
    })
}
