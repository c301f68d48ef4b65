//! `componentize OUT_DIR MODULE...` wraps each core module as `OUT_DIR/NAME.wasm`.

use std::path::PathBuf;

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let out_dir = arguments.next().context("usage: componentize OUT_DIR MODULE...")?;
    for module in arguments {
        let bytes = std::fs::read(&module).with_context(|| format!("reading {}", module.display()))?;
        let component = wit_component::ComponentEncoder::default().validate(true).module(&bytes)?.encode()?;
        let name = module.file_name().context("a module has no file name")?;
        std::fs::write(out_dir.join(name.to_string_lossy().replace('_', "-")), component)?;
    }
    Ok(())
}
