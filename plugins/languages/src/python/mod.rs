//! Python.

mod files;

pub struct Python;
