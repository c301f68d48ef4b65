//! Paths and words, as text.

pub mod paths;
pub mod words;
