//! Confining a process: one policy, and the operating system's ways to enforce it.

#[cfg(target_os = "linux")]
mod attempts;
mod bubblewrap;
#[cfg(target_os = "linux")]
mod call;
#[cfg(target_os = "linux")]
mod connections;
pub mod denial;
#[cfg(target_os = "linux")]
mod file_changes;
#[cfg(target_os = "linux")]
mod file_uses;
pub mod helper;
#[cfg(target_os = "linux")]
mod landlock;
mod listeners;
mod method;
#[cfg(target_os = "linux")]
mod namespaces;
mod policy;
mod ports;
#[cfg(target_os = "linux")]
mod privileges;
mod probe;
mod seatbelt;
#[cfg(target_os = "linux")]
mod seccomp;
#[cfg(target_os = "linux")]
mod socket_query;

pub use method::{Confined, Method};
pub use policy::{Access, Policy};
pub use probe::first_that_works;
