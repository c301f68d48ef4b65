//! Where each step goes in a drawing of the pipeline: a row below the lowest step that it needs.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::model::state::StepRow;

const MAX_STEPS: usize = 60;
const MAX_LABEL_CHARS: usize = 18;
const CHAR_WIDTH: usize = 8;
const LABEL_PADDING: usize = 20;
const NODE_HEIGHT: usize = 26;
const ROW_HEIGHT: usize = 50;
const GAP: usize = 14;
/// Above the first row and below the last.
const MARGIN: usize = 2;

/// Where a step has been drawn.
struct Position {
    middle: usize,
    top: usize,
}

#[derive(Default)]
struct Drawing<'a> {
    width: usize,
    positions: HashMap<&'a str, Position>,
    nodes: Vec<Value>,
    /// SVG paths.
    edges: Vec<String>,
}

/// Null where a drawing would say nothing, or too much.
pub fn lay_out(steps: &[StepRow]) -> Value {
    if steps.len() > MAX_STEPS || steps.iter().all(|step| step.planned.needs.is_empty()) {
        return Value::Null;
    }
    let rows = in_rows(steps);
    let height = (rows.len() - 1) * ROW_HEIGHT + NODE_HEIGHT + 2 * MARGIN;
    let width = rows.iter().map(|row| row_width(row)).max().unwrap_or(0);
    let mut drawing = Drawing { width, ..Drawing::default() };
    for (depth, row) in rows.into_iter().enumerate() {
        drawing.add_row(row, depth * ROW_HEIGHT + MARGIN);
    }
    json!({"width": width, "height": height, "node_height": NODE_HEIGHT, "nodes": drawing.nodes, "edges": drawing.edges})
}

fn in_rows(steps: &[StepRow]) -> Vec<Vec<&StepRow>> {
    let mut depths: HashMap<&str, usize> = HashMap::new();
    // A file's tasks are in no order, so one pass may settle only one more of them.
    for _ in 0..steps.len() {
        for step in steps {
            let lowest_need = step.planned.needs.iter().filter_map(|need| depths.get(need.as_str())).max();
            depths.insert(&step.planned.id, lowest_need.map_or(0, |depth| depth + 1));
        }
    }
    let deepest = depths.values().copied().max().unwrap_or(0);
    let mut rows = vec![Vec::new(); deepest + 1];
    for step in steps {
        rows[depths[step.planned.id.as_str()]].push(step);
    }
    rows
}

impl<'a> Drawing<'a> {
    /// Each step goes below what it needs, so that few lines cross or pass behind a step.
    fn add_row(&mut self, mut row: Vec<&'a StepRow>, y: usize) {
        row.sort_by_key(|step| self.middle_of_needs(step));
        let centred = (self.width - row_width(&row) + GAP) / 2;
        let mut x = GAP / 2;
        for (position, step) in row.iter().enumerate() {
            let wanted = match self.middle_of_needs(step) {
                Some(middle) => middle.saturating_sub(node_width(step) / 2),
                None => centred,
            };
            let last_that_leaves_room = self.width + GAP / 2 - row_width(&row[position..]);
            x = x.max(wanted.min(last_that_leaves_room));
            self.add_step(step, x, y);
            x += node_width(step) + GAP;
        }
    }

    fn add_step(&mut self, step: &'a StepRow, x: usize, y: usize) {
        let width = node_width(step);
        let middle = x + width / 2;
        for need in &step.planned.needs {
            if let Some(Position { middle: from, top }) = self.positions.get(need.as_str()) {
                let bottom = top + NODE_HEIGHT;
                self.edges.push(format!("M{from} {bottom}C{from} {y} {middle} {bottom} {middle} {y}"));
            }
        }
        self.positions.insert(&step.planned.id, Position { middle, top: y });
        let status = step.outcome.status;
        self.nodes
            .push(json!({"label": label(step), "status": status, "x": x, "y": y, "width": width, "middle": middle}));
    }

    /// None for a step that needs nothing.
    fn middle_of_needs(&self, step: &StepRow) -> Option<usize> {
        let needs = step.planned.needs.iter().filter_map(|need| self.positions.get(need.as_str()));
        let middles: Vec<usize> = needs.map(|position| position.middle).collect();
        middles.iter().sum::<usize>().checked_div(middles.len())
    }
}

fn label(step: &StepRow) -> String {
    format!("{:.MAX_LABEL_CHARS$}", step.planned.id)
}

fn node_width(step: &StepRow) -> usize {
    label(step).chars().count() * CHAR_WIDTH + LABEL_PADDING
}

fn row_width(row: &[&StepRow]) -> usize {
    row.iter().map(|step| node_width(step) + GAP).sum()
}
