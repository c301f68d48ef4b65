//! `plugin build`: driving a language's own toolchain.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::BUILT;
use crate::model::error::{Context, Hint, Result, ensure, failure};
use crate::process::{Launch, Purpose};

const RUST_TARGETS: [&str; 2] = ["wasm32-unknown-unknown", "wasm32-wasip2"];
const GET_RUST_TARGET: &str = "run `rustup target add wasm32-unknown-unknown`";

pub fn build(folder: &Path) -> Result<PathBuf> {
    let has = |name: &str| folder.join(name).is_file();
    if has("Cargo.toml") {
        std::fs::write(folder.join(BUILT), rust(folder)?)?;
    } else if has("step.py") {
        let arguments = ["--quiet", "--wit-path", "wit", "--world", "step", "componentize", "step", "--output", BUILT];
        run(tool(folder, ".venv/bin", "componentize-py", "run `pip install componentize-py`")?.args(arguments))?;
    } else if has("step.js") {
        let arguments = [
            "componentize",
            "step.js",
            "--wit",
            "wit",
            "--world-name",
            "step",
            "--out",
            BUILT,
            "--disable",
            "http",
            "fetch-event",
        ];
        run(tool(folder, "node_modules/.bin", "jco", "run `npm install` in the step's folder")?.args(arguments))?;
    } else {
        return Err(failure!("{} has no Cargo.toml, step.py or step.js", folder.display())
            .hint("start a step with `tidegate plugin new`"));
    }
    Ok(folder.join(BUILT))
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

fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot start {name}"))?;
    ensure!(output.status.success(), "{} failed; its own message is above", crate::util::paths::file_name(&name));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn rust(folder: &Path) -> Result<Vec<u8>> {
    let program = |name| tool(folder, "", name, "install Rust, and then a WASM target with rustup");
    let is_installed = |target: &&str| {
        let libraries =
            program("rustc").and_then(|mut rustc| run(rustc.args(["--print", "target-libdir", "--target", target])));
        libraries.is_ok_and(|libraries| Path::new(libraries.trim()).is_dir())
    };
    let mut cargo = program("cargo")?;
    let target = std::env::var("CARGO_BUILD_TARGET")
        .ok()
        .or_else(|| RUST_TARGETS.into_iter().find(is_installed).map(String::from));
    let target = target.with_context(|| format!("this Rust has no WASM target")).hint(format!("{GET_RUST_TARGET}"))?;
    let messages =
        run(cargo.args(["build", "--release", "--message-format=json-render-diagnostics", "--target", &target]))?;
    let artifacts = messages.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut files = artifacts.flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
    let module = files.find_map(|file| file.as_str().filter(|file| file.ends_with(".wasm")).map(std::fs::read));
    let module = module.context("cargo built no .wasm file").hint("set `crate-type = [\"cdylib\"]` under [lib]")??;
    // The field after the version says whether it is a component, as wasip2 makes, or a core module.
    if module.get(6) == Some(&1) {
        return Ok(module);
    }
    let component =
        wit_component::ComponentEncoder::default().validate(true).module(&module).and_then(|encoder| encoder.encode());
    component.context("the module is not a step; does it call `export_step!`?")
}
