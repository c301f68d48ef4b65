//! JavaScript and TypeScript.

mod affected;
mod checkers;
mod commands;
mod files;
mod guards;
mod install;
mod nestjs;
mod nextjs;
mod package_json;
mod proof;
mod public_api;
mod routes;
mod runners;
mod semantics;
mod test_layout;
mod validation;

pub struct JavaScript;

/// Whether a file is markup with scripts in it, to which no code can be appended.
fn is_component(path: &str) -> bool {
    matches!(tidegate_text::paths::extension(path), "vue" | "svelte")
}
