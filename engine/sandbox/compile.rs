//! Native code for components, cached by content.

use std::hash::{Hash, Hasher};

use anyhow::{Result, anyhow};
use wasmtime::Engine;
use wasmtime::component::Component as Compiled;

use crate::cache::Cache;
use crate::pipeline::Component;

pub fn cached(engine: &Engine, cache: &Cache, component: &Component, on_compile: &dyn Fn(&str)) -> Result<Compiled> {
    let mut platform = xxhash_rust::xxh3::Xxh3Default::new();
    engine.precompile_compatibility_hash().hash(&mut platform);
    let key = format!("compiled/{}-{:016x}", component.sha256, platform.finish());
    let load = || {
        let code = cache.open(&key)?.section(0)?;
        // SAFETY: this is our own compiler's output: its checksum holds, and no repository controls the cache.
        unsafe { Compiled::deserialize(engine, code) }.ok()
    };
    if let Some(compiled) = load() {
        return Ok(compiled);
    }
    // Hooks that fire together compile once between them.
    let _lock = cache.lock(&key);
    if let Some(compiled) = load() {
        return Ok(compiled);
    }
    on_compile(&component.name);
    let compiled = Compiled::from_binary(engine, &component.bytes).map_err(|error| {
        let cause = error.root_cause().to_string();
        anyhow!("{} is not a WebAssembly component: {}", component.name, cause.lines().next().unwrap_or_default())
    })?;
    cache.put(&key, &[compiled.serialize()?]);
    Ok(compiled)
}
