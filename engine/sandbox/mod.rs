//! Running a step's component, with nothing in reach but its capabilities.

mod agent;
mod branch;
mod compile;
mod fixes;
pub mod host;
pub mod inspect;
mod older_tree;
mod process;
pub mod replay;
mod repo;
mod report;
mod syntax;
mod wasi;
mod workspace;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Engine, ResourceLimiter, Store, Trap, UpdateDeadline};

use crate::cache::Cache;
use crate::git::Repo;
use crate::pipeline::Component;
use crate::sync::{Locked, Memo};
use crate::wit::{self, Outcome, StepPre};
use host::Host;

const MEMORY_CAP: usize = 512 << 20;
const MAX_TABLE_ELEMENTS: usize = 1 << 20;
/// How often a running step is checked against its deadline.
const TICK: Duration = Duration::from_millis(25);
const DESCRIBE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Sandbox {
    engine: Engine,
    linker: Linker<Guest>,
    cache: Cache,
    loaded: Mutex<HashMap<String, Arc<Memo<StepPre<Guest>>>>>,
    /// Told the name of each component that has to be compiled.
    on_compile: Box<dyn Fn(&str) + Send + Sync>,
}

/// What one instance owns.
pub struct Guest {
    /// None while the step only describes itself.
    host: Option<Host>,
    wasi: wasi::Wasi,
    memory: usize,
    table_elements: usize,
}

impl Guest {
    fn new(host: Option<Host>) -> Self {
        Self { host, wasi: wasi::Wasi::new(), memory: 0, table_elements: 0 }
    }

    /// Serves a capability call. An error ends the step.
    fn serve<T>(&mut self, call: impl FnOnce(&mut Host) -> Result<T>) -> wasmtime::Result<T> {
        let host = self.host.as_mut().ok_or_else(|| anyhow!("it called the host while describing itself"));
        host.and_then(|host| host.check_time().and_then(|()| call(host)))
            .map_err(|error| wasmtime::Error::msg(format!("{error:#}")))
    }
}

impl ResourceLimiter for Guest {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.memory = self.memory.saturating_add(desired - current);
        wasmtime::ensure!(self.memory <= MEMORY_CAP, "it passed its memory cap of {} MiB", MEMORY_CAP >> 20);
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired - current);
        wasmtime::ensure!(self.table_elements <= MAX_TABLE_ELEMENTS, "it passed its cap on table elements");
        Ok(true)
    }

    fn instances(&self) -> usize {
        256
    }
}

impl Sandbox {
    pub fn new(cache: Cache, on_compile: impl Fn(&str) + Send + Sync + 'static) -> Result<Self> {
        let mut config = wasmtime::Config::new();
        config.epoch_interruption(true).native_unwind_info(false).wasm_backtrace_max_frames(None);
        let engine = Engine::new(&config)?;
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
        wit::Step::add_to_linker::<_, HasSelf<Guest>>(&mut linker, |guest| guest)?;
        let weak = engine.weak();
        std::thread::spawn(move || {
            while weak.upgrade().inspect(Engine::increment_epoch).is_some() {
                std::thread::sleep(TICK);
            }
        });
        Ok(Self { engine, linker, cache, loaded: Mutex::default(), on_compile: Box::new(on_compile) })
    }

    /// One that says nothing while it compiles.
    pub fn silent(repo: &Repo) -> Result<Arc<Self>> {
        Self::new(repo.cache.clone(), |_| {}).map(Arc::new)
    }

    /// Compiles and links a component, once.
    pub fn load(&self, component: &Component) -> Result<StepPre<Guest>> {
        let slot = self.loaded.locked().entry(component.sha256.clone()).or_default().clone();
        slot.get_or(|| {
            let compiled = compile::cached(&self.engine, &self.cache, component, &*self.on_compile)?;
            inspect::link(&self.linker, &compiled, &component.name)
        })
    }

    pub fn describe(&self, component: &Component) -> Result<wit::Manifest> {
        let step = self.load(component)?;
        let mut store = self.store(None);
        step.instantiate(&mut store).and_then(|step| step.call_describe(&mut store)).map_err(explain)
    }

    /// Runs a step in a fresh instance, and gives back the host with what it gathered.
    pub fn run(&self, step: &StepPre<Guest>, host: Host) -> (Host, Result<Outcome>) {
        let settings = host.step.settings.to_string();
        let mut store = self.store(Some(host));
        let returned = step.instantiate(&mut store).and_then(|step| step.call_run(&mut store, &settings));
        let outcome = returned.map_err(explain).and_then(|outcome| outcome.map_err(anyhow::Error::msg));
        (store.into_data().host.expect("the store was made with a host"), outcome)
    }

    fn store(&self, host: Option<Host>) -> Store<Guest> {
        let mut store = Store::new(&self.engine, Guest::new(host));
        store.limiter(|guest| guest);
        store.set_epoch_deadline(1);
        let started = Instant::now();
        store.epoch_deadline_callback(move |store| {
            match &store.data().host {
                Some(host) => host.check_time().map_err(wasmtime::Error::from_anyhow)?,
                None => wasmtime::ensure!(started.elapsed() < DESCRIBE_TIMEOUT, "it took too long to describe itself"),
            }
            Ok(UpdateDeadline::Continue(1))
        });
        store
    }
}

fn explain(error: wasmtime::Error) -> anyhow::Error {
    match error.downcast_ref::<Trap>() {
        Some(Trap::StackOverflow) => anyhow!("it overflowed its stack"),
        Some(trap) => anyhow!("it crashed ({trap})"),
        None => anyhow!("{error:#}"),
    }
}
