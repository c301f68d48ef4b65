//! Starting gates from git's and agents' hooks.

pub mod background;
pub mod git_hook;
pub mod post_commit;
pub mod trust;
