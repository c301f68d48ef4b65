//! The run of a task file, in which each task is a run of its own.

mod file_run;
mod live;
mod outcome;
mod progress;
pub(super) mod schedule;

pub use progress::MIRROR;
