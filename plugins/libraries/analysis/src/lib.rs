//! What several steps know about source code, tests and routes. It uses only the public SDK.

pub mod change;
pub mod fixes;
pub mod kinds;
pub mod message;
pub mod modules;
pub mod plan;
pub mod relevance;
pub mod replaced;
pub mod roles;
pub mod routes;
pub mod usage;
