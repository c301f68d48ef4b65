//! JavaScript and TypeScript.

mod files;

pub struct JavaScript;
