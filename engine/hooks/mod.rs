//! Starting gates from git's and agents' hooks.

pub mod agent_settings;
pub mod background;
pub mod git_hook;
mod launcher;
pub mod post_commit;
pub mod push_remote;
pub mod pushes;
pub mod session;
pub mod starting_errors;
pub mod stop;
pub mod trust;
pub mod watch;
