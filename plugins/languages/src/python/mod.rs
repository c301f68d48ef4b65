//! Python.

mod affected;
mod checkers;
mod commands;
mod files;
mod guards;
mod install;
mod project;
mod proof;
mod public_api;
mod routes;
mod runners;
mod semantics;
mod test_layout;
mod validation;

pub struct Python;
