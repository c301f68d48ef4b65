//! The engine's modules are in layers, and each may use only those in the layers below its own.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::PROJECT;

/// From the top.
const LAYERS: [&[&str]; 9] = [
    &["cli", "testing"],
    &["gates"],
    &["run", "report"],
    &["host", "agent", "checkout", "store"],
    &["pipeline", "syntax"],
    &["git", "sandbox"],
    &["process", "cache", "files"],
    &["util"],
    &["model"],
];

struct Source {
    /// From `engine/`.
    path: String,
    module: String,
    /// Without its comments.
    code: String,
}

fn sources() -> Vec<Source> {
    let engine = Path::new(PROJECT).join("engine");
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(&engine) {
        let file = entry.unwrap().into_path();
        let path = file.strip_prefix(&engine).unwrap().to_str().unwrap().to_string();
        let module = path.split(['/', '.']).next().unwrap().to_string();
        if path.ends_with(".rs") && !["main", "lib", "build", "templates"].contains(&module.as_str()) {
            let text = std::fs::read_to_string(&file).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
            sources.push(Source { path, module, code });
        }
    }
    assert!(sources.len() > LAYERS.len());
    sources
}

fn layer_of(module: &str) -> usize {
    LAYERS.iter().position(|layer| layer.contains(&module)).unwrap_or_else(|| panic!("`{module}` is in no layer"))
}

/// The top-level modules that a file names, through `crate::` or by climbing with `super::`.
fn modules_used(path: &str, code: &str) -> BTreeSet<String> {
    let depth = path.trim_end_matches("/mod.rs").split('/').count();
    let mut used = BTreeSet::new();
    for root in ["crate::".to_string(), "super::".repeat(depth)] {
        for rest in code.split(&root).skip(1) {
            assert!(!rest.starts_with('{'), "{path} must import each module on a line of its own");
            let name: String = rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
            // Inside a module of tests, `super` is the file itself.
            if LAYERS.iter().any(|layer| layer.contains(&name.as_str())) {
                used.insert(name);
            }
        }
    }
    used
}

#[test]
fn no_import_goes_up_or_sideways() {
    let mut wrong = Vec::new();
    for Source { path, module, code } in sources() {
        let own_layer = layer_of(&module);
        for used in modules_used(&path, &code) {
            if used != module && layer_of(&used) <= own_layer {
                wrong.push(format!("{path} uses {used}"));
            }
        }
    }
    assert_eq!(wrong, Vec::<String>::new());
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    let code = "use crate::run::Run;\nuse super::super::cli;\nuse super::store;\nfn f() { crate::git::x() }";
    assert_eq!(Vec::from_iter(modules_used("host/guest.rs", code)), ["cli", "git", "run"]);
}

#[test]
fn wasmtime_stays_in_the_host_and_sqlite_in_the_store_and_the_model_does_no_io() {
    for Source { path, module, code } in sources() {
        assert!(module == "host" || !code.contains("wasmtime"), "{path} uses wasmtime");
        assert!(module == "store" || !code.contains("rusqlite"), "{path} uses rusqlite");
        for io in ["std::fs", "std::io", "std::process", "std::env", "SystemTime", "git2"] {
            assert!(module != "model" || !code.contains(io), "{path} uses {io}");
        }
    }
}
