//! The step interface's types, which the whole engine uses as its own.

wasmtime::component::bindgen!({
    world: "step",
    imports: { default: trappable },
    additional_derives: [serde::Serialize, serde::Deserialize, PartialEq],
});

pub use tidegate::step::{agent, branch, process, repo, report, syntax, workspace};
