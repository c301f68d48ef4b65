//! Embeds the committed components, pipelines and templates, so that no source names one. It also derives the cache's
//! format from the sources, so that a changed engine never reads an older one's facts.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The sources that decide what the cache's facts hold.
const FACT_SOURCES: [&str; 6] = ["engine/git", "engine/host", "engine/model", "engine/syntax", "engine/util", "wit"];

const TEMPLATES: &str = "engine/templates";

/// These sort by name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct File {
    /// Without its extension.
    name: String,
    path: PathBuf,
}

fn main() -> Result<()> {
    println!("cargo::rustc-env=TIDEGATE_CACHE_FORMAT={}", cache_format()?);
    let code = [steps()?, pipelines()?, templates()?].concat();
    std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("built_in.rs"), code)?;
    Ok(())
}

fn cache_format() -> Result<String> {
    let mut hasher = Sha256::new_with_prefix(std::env::var("CARGO_PKG_VERSION")?);
    for folder in FACT_SOURCES {
        for file in files_under(Path::new(folder))? {
            hasher.update(std::fs::read(file.path)?);
        }
    }
    Ok(hex::encode(&hasher.finalize()[..6]))
}

fn steps() -> Result<String> {
    let mut code = String::from("pub static STEPS: &[BuiltInStep] = &[\n");
    for File { name, path } in files_under(Path::new("engine/components"))? {
        let sha256 = hex::encode(Sha256::digest(std::fs::read(&path)?));
        let path = absolute_path_code(&path);
        writeln!(code, "BuiltInStep {{ name: {name:?}, sha256: {sha256:?}, bytes: include_bytes!({path}) }},")?;
    }
    Ok(code + "];\n")
}

fn pipelines() -> Result<String> {
    let mut code = String::from("pub static PIPELINES: &[(&str, &str)] = &[\n");
    for File { name, path } in files_under(Path::new("pipelines"))? {
        if !path.starts_with("pipelines/shared") {
            writeln!(code, "({name:?}, include_str!({})),", absolute_path_code(&path))?;
        }
    }
    Ok(code + "];\n")
}

fn templates() -> Result<String> {
    let mut code = String::from("pub static TEMPLATES: &[(&str, &str)] = &[\n");
    for File { path, .. } in files_under(Path::new(TEMPLATES))? {
        let inside = path.strip_prefix(TEMPLATES)?;
        writeln!(code, "({inside:?}, include_str!({})),", absolute_path_code(&path))?;
    }
    Ok(code + "];\n")
}

/// An expression for the full path of one of the package's files.
fn absolute_path_code(path: &Path) -> String {
    let from_root = format!("/{}", path.display());
    format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), {from_root:?})")
}

/// It also has cargo run this script again when any of them changes.
fn files_under(folder: &Path) -> Result<Vec<File>> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files_under(&path)?);
        } else {
            let name = path.file_stem().ok_or("a file has no name")?.to_string_lossy().into_owned();
            found.push(File { name, path });
        }
    }
    found.sort();
    Ok(found)
}
