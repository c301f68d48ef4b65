//! The user's checkout and private copies of it: all that reads or writes a working tree.

pub mod apply;
mod clone;
pub mod copies;
pub mod edits;
mod hidden_files;
pub mod in_place;
pub mod in_use;
mod mirror;
pub mod private_copy;
pub mod prune;
pub mod secrets;
pub mod session_start;
mod setups;
pub mod untracked;
pub mod update;
