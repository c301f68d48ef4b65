//! Private copies to work in, and what is handed to the user.

pub mod apply;
pub mod bench;
pub mod clean;
pub mod copies;
pub mod deliver;
pub mod edits;
mod hidden_files;
mod mirror;
pub mod secrets;
mod setups;
pub mod untracked;
pub mod update;
