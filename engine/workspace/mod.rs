//! Private copies to work in, and what is handed to the user.

pub mod apply;
pub mod bench;
pub mod clean;
pub mod deliver;
pub mod dependencies;
pub mod edits;
mod hidden_files;
pub mod secrets;
pub mod update;
