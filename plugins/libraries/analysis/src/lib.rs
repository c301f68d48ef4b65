//! What several steps know about source code, tests and routes. It uses only the public SDK, and names no language.

pub mod batches;
pub mod change;
pub mod fixes;
pub mod history;
pub mod kinds;
pub mod languages;
pub mod message;
pub mod modules;
pub mod plan;
pub mod prompts;
pub mod replaced;
pub mod roles;
pub mod routes;
pub mod search;
pub mod settings;
pub mod topic;
pub mod usage;
pub mod wrappers;
