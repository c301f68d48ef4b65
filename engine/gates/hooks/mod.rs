//! Wiring gates into git's and agents' hooks, and taking them out again.

pub mod agent_settings;
pub mod git_hook;
mod launcher;
pub mod push_remote;
