//! JavaScript and TypeScript.

mod files;
mod nestjs;
mod nextjs;
mod public_api;
mod routes;
mod semantics;
mod test_layout;

pub struct JavaScript;
