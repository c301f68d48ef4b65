//! Go.

mod files;

pub struct Go;
