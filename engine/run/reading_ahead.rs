//! Working out on idle cores what steps that analyse a commit will ask for. Nothing depends on it.

use std::sync::Arc;

use rayon::prelude::*;

use super::plan::Plan;
use crate::model::error::Result;
use crate::syntax::{self, index::IndexedChange};
use crate::util::THREAD_STACK_BYTES;

/// With more, the steps keep every core busy by themselves.
const MAX_FILES: usize = 64;

pub fn start(plan: &Plan) {
    let only_reads = plan.pipeline.steps.iter().all(|step| step.grant.is_empty());
    if only_reads && plan.indexed.change.head_id.is_some() {
        let indexed = Arc::clone(&plan.indexed);
        // A step that asks for the same will meet any error itself.
        let _ = std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn(move || read(&indexed));
    }
}

fn read(indexed: &IndexedChange) -> Result<()> {
    let IndexedChange { change, index } = indexed;
    let head = change.head()?;
    let files = change.files()?;
    let mut code = Vec::new();
    for file in files.iter().filter(|file| syntax::can_parse(&file.path)) {
        code.push((&change.base, file.old_path.as_ref().unwrap_or(&file.path)));
        code.push((&head, &file.path));
    }
    if code.is_empty() || files.len() > MAX_FILES {
        return Ok(());
    }
    code.par_iter().try_for_each(|(snapshot, path)| syntax::outline(snapshot, path, &[]).map(drop))?;
    index.load()?;
    change.history().map(drop)
}
