//! Go.

mod affected;
mod checkers;
mod commands;
mod files;
mod guards;
mod proof;
mod public_api;
mod routes;
mod runner;
mod semantics;
mod test_layout;
mod validation;

pub struct Go;

const MODULE_FILE: &str = "go.mod";
