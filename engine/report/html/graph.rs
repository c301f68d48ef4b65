//! Where each step goes in a drawing of the pipeline: a row below the lowest step that it needs.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::model::state::StepRow;

const MAX_STEPS: usize = 60;
const MAX_LABEL_CHARS: usize = 18;
const CHAR_WIDTH: usize = 8;
const NODE_HEIGHT: usize = 26;
const ROW_HEIGHT: usize = 50;
const GAP: usize = 14;

/// Null where a drawing would say nothing, or too much.
pub fn lay_out(steps: &[StepRow]) -> Value {
    if steps.len() > MAX_STEPS || steps.iter().all(|step| step.planned.needs.is_empty()) {
        return Value::Null;
    }
    let mut depths: HashMap<&str, usize> = HashMap::new();
    // A file's tasks are in no order, so this goes over them until all are placed.
    for step in steps.iter().cycle().take(steps.len() * steps.len()) {
        let below = step.planned.needs.iter().filter_map(|need| depths.get(&**need)).map(|depth| depth + 1).max();
        depths.insert(&step.planned.id, below.unwrap_or(0));
    }
    let label = |step: &StepRow| format!("{:.MAX_LABEL_CHARS$}", step.planned.id);
    let width_of = |step: &StepRow| label(step).chars().count() * CHAR_WIDTH + 20;
    let row = |depth| steps.iter().filter(|step| depths[&*step.planned.id] == depth).collect::<Vec<_>>();
    let mut rows: Vec<Vec<&StepRow>> = (0..=depths.values().copied().max().unwrap_or(0)).map(row).collect();
    let row_width = |row: &[&StepRow]| row.iter().map(|step| width_of(step) + GAP).sum::<usize>();
    let width = rows.iter().map(|row| row_width(row)).max().unwrap_or(0);

    let (mut nodes, mut edges, mut centres) = (Vec::new(), Vec::new(), HashMap::<&str, (usize, usize)>::new());
    for (depth, row) in rows.iter_mut().enumerate() {
        // Each below what it needs, so that few lines cross or pass behind a step.
        let wish = |step: &StepRow, centres: &HashMap<&str, (usize, usize)>| {
            let above: Vec<usize> =
                step.planned.needs.iter().filter_map(|need| Some(centres.get(&**need)?.0)).collect();
            above.iter().sum::<usize>().checked_div(above.len())
        };
        row.sort_by_key(|step| wish(step, &centres));
        let (mut x, y) = (GAP / 2, depth * ROW_HEIGHT + 2);
        for (at, step) in row.iter().enumerate() {
            let centred = (width - row_width(row) + GAP) / 2;
            let wished = wish(step, &centres).map_or(centred, |middle| middle.saturating_sub(width_of(step) / 2));
            x = x.max(wished.min(width + GAP / 2 - row_width(&row[at..])));
            let middle = x + width_of(step) / 2;
            for &(from, top) in step.planned.needs.iter().filter_map(|need| centres.get(&**need)) {
                let bottom = top + NODE_HEIGHT;
                edges.push(format!("M{from} {bottom}C{from} {y} {middle} {bottom} {middle} {y}"));
            }
            centres.insert(&step.planned.id, (middle, y));
            nodes.push(json!({"label": label(step), "status": step.outcome.status, "x": x, "y": y, "width": width_of(step), "middle": middle}));
            x += width_of(step) + GAP;
        }
    }
    json!({"width": width, "height": (rows.len() - 1) * ROW_HEIGHT + NODE_HEIGHT + 4, "node_height": NODE_HEIGHT, "nodes": nodes, "edges": edges})
}
