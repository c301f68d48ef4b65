//! The values that the rest of the engine works on. Nothing here reads, writes or starts anything.

pub mod agent;
pub mod audit;
pub mod branch;
pub mod change;
pub mod command;
pub mod convert;
pub mod error;
pub mod events;
pub mod finding;
mod fold;
pub mod manifest;
pub mod outcome;
pub mod outline;
pub mod outputs;
pub mod request;
pub mod sandbox;
pub mod state;
pub mod task;
