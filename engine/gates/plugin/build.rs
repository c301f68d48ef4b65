//! `plugin build`: driving a language's own toolchain.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use wit_component::ComponentEncoder;

use super::BUILT;
use super::describe::describe_file;
use crate::model::error::{Context, Hint, Result, ensure, failure};
use crate::process::{Launch, Purpose};
use crate::util::paths;

const RUST_TARGETS: [&str; 2] = ["wasm32-unknown-unknown", "wasm32-wasip2"];

/// Builds the step, and checks that it loads. Gives what to tell the user.
pub fn build(folder: &Path) -> Result<String> {
    if folder.join("Cargo.toml").is_file() {
        build_rust(folder)?;
    } else if folder.join("step.py").is_file() {
        build_python(folder)?;
    } else if folder.join("step.js").is_file() {
        build_javascript(folder)?;
    } else {
        let error = failure!("{} has no Cargo.toml, step.py or step.js", folder.display());
        return Err(error.hint("start a step with `tidegate plugin new`"));
    }
    let file = folder.join(BUILT);
    let manifest = describe_file(&file)?.manifest;
    Ok(format!("Built {} {} as {}.", manifest.name, manifest.version, file.display()))
}

fn build_python(folder: &Path) -> Result<()> {
    let mut command = tool(folder, ".venv/bin", "componentize-py", "run `pip install componentize-py`")?;
    command.args(["--quiet", "--wit-path", "wit", "--world", "step", "componentize", "step", "--output", BUILT]);
    run(&mut command)?;
    Ok(())
}

fn build_javascript(folder: &Path) -> Result<()> {
    let mut command = tool(folder, "node_modules/.bin", "jco", "run `npm install` in the step's folder")?;
    command.args(["componentize", "step.js", "--wit", "wit", "--world-name", "step", "--out", BUILT]);
    command.args(["--disable", "http", "fetch-event"]);
    run(&mut command)?;
    Ok(())
}

fn build_rust(folder: &Path) -> Result<()> {
    let mut cargo = rust_tool(folder, "cargo")?;
    let target = rust_target(folder)
        .context("this Rust has no WASM target")
        .hint("run `rustup target add wasm32-unknown-unknown`")?;
    cargo.args(["build", "--release", "--message-format=json-render-diagnostics", "--target", &target]);
    let messages = run(&mut cargo)?;
    let file = last_wasm_file(&messages)
        .context("cargo built no .wasm file")
        .hint("set `crate-type = [\"cdylib\"]` under [lib]")?;
    let component = into_component(std::fs::read(file)?)?;
    Ok(std::fs::write(folder.join(BUILT), component)?)
}

fn rust_tool(folder: &Path, name: &str) -> Result<Command> {
    tool(folder, "", name, "install Rust, and then a WASM target with rustup")
}

/// The one that the user has chosen, or else the first that is installed.
fn rust_target(folder: &Path) -> Option<String> {
    if let Ok(chosen) = std::env::var("CARGO_BUILD_TARGET") {
        return Some(chosen);
    }
    for target in RUST_TARGETS {
        if let Ok(mut rustc) = rust_tool(folder, "rustc")
            && let Ok(libraries) = run(rustc.args(["--print", "target-libdir", "--target", target]))
            && Path::new(libraries.trim()).is_dir()
        {
            return Some(target.into());
        }
    }
    None
}

/// `messages` is cargo's output, with one JSON message on each line.
fn last_wasm_file(messages: &str) -> Option<PathBuf> {
    for line in messages.lines().rev() {
        let Ok(message) = serde_json::from_str::<Value>(line) else { continue };
        let Some(files) = message["filenames"].as_array() else { continue };
        if let Some(file) = files.iter().filter_map(Value::as_str).find(|file| file.ends_with(".wasm")) {
            return Some(file.into());
        }
    }
    None
}

fn into_component(wasm: Vec<u8>) -> Result<Vec<u8>> {
    // The field after the version says whether it is a component, as wasip2 makes, or a core module.
    if wasm.get(6) == Some(&1) {
        return Ok(wasm);
    }
    let component = ComponentEncoder::default().validate(true).module(&wasm).and_then(|encoder| encoder.encode());
    component.context("the module is not a step; does it call `export_step!`?")
}

/// The step's own copy of a program, or else the one on `PATH`.
fn tool(folder: &Path, own_bin: &str, name: &str, how_to_get: &str) -> Result<Command> {
    let own = std::path::absolute(folder.join(own_bin).join(name))?;
    let program = if own.is_file() { Some(own) } else { which::which(name).ok() };
    let program =
        program.context(format!("building this step needs {name}, which is not installed")).hint(how_to_get)?;
    let mut command = Launch::new(Purpose::Foreground, program).in_folder(folder).command();
    command.stdin(Stdio::null()).stderr(Stdio::inherit());
    Ok(command)
}

/// Gives its standard output.
fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot start {name}"))?;
    ensure!(output.status.success(), "{} failed; its own message is above", paths::file_name(&name));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
