//! Embeds the committed components, pipelines and templates, so that no source names one.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

/// The sources that decide what the cache's facts hold.
const FACT_SOURCES: [&str; 6] = ["engine/git", "engine/host", "engine/model", "engine/syntax", "engine/util", "wit"];

const TEMPLATES: &str = "engine/templates";

fn main() -> Result<(), Box<dyn Error>> {
    let mut format = Sha256::new_with_prefix(std::env::var("CARGO_PKG_VERSION")?);
    for folder in FACT_SOURCES {
        for (_, path) in files(folder.as_ref())? {
            format.update(std::fs::read(path)?);
        }
    }
    println!("cargo::rustc-env=TIDEGATE_CACHE_FORMAT={}", hex::encode(&format.finalize()[..6]));

    let mut code = String::from("pub static STEPS: &[BuiltInStep] = &[\n");
    for (name, path) in files("engine/components".as_ref())? {
        let sha256 = hex::encode(Sha256::digest(std::fs::read(&path)?));
        let path = format!("/{}", path.display());
        writeln!(
            code,
            "BuiltInStep {{ name: {name:?}, sha256: {sha256:?}, bytes: include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?})) }},"
        )?;
    }
    code.push_str("];\npub static PIPELINES: &[(&str, &str)] = &[\n");
    for (name, path) in files("pipelines".as_ref())? {
        if path.starts_with("pipelines/shared") {
            continue;
        }
        let path = format!("/{}", path.display());
        writeln!(code, "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),")?;
    }
    code.push_str("];\npub static TEMPLATES: &[(&str, &str)] = &[\n");
    for (_, path) in files(TEMPLATES.as_ref())? {
        let (inside, path) = (path.strip_prefix(TEMPLATES)?, format!("/{}", path.display()));
        writeln!(code, "({inside:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),")?;
    }
    code.push_str("];\n");
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("built_in.rs"), code)?)
}

/// Each file under a folder, with its name less the extension.
fn files(folder: &Path) -> Result<Vec<(String, PathBuf)>, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path)?);
        } else {
            found.push((path.file_stem().ok_or("a file has no name")?.to_string_lossy().into_owned(), path));
        }
    }
    found.sort();
    Ok(found)
}
