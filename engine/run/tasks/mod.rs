//! The run of a task file, in which each task is a run of its own.

mod live;
mod progress;
pub(super) mod set;

pub use progress::MIRROR;
