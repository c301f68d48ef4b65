//! A run's events as they happen: kept, stored, and told to a listener.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use crate::model::error::{Context, Error, Hint, Result};
use crate::model::events::{Event, Stamped};
use crate::model::state::RunState;
use crate::process::{RUN_VARIABLE, orphans};
use crate::store::{self, Liveness, Store};
use crate::util::clock::now_ms;
use crate::util::sync::Locked;

/// Is told of each event once the journal has it.
type Listener = Box<dyn Fn(&Event, &Journal) + Send + Sync>;

pub struct Journal {
    pub id: String,
    store: Option<Arc<Store>>,
    /// Its events go to no store, though it may read from one.
    is_private: bool,
    listener: Option<Listener>,
    events: Mutex<Vec<Stamped>>,
    /// Why the store first refused an event, if it has.
    failure: Mutex<Option<String>>,
    /// Held while the run is alive.
    lock: Option<File>,
}

impl Journal {
    /// A journal that only this process sees.
    pub fn unrecorded() -> Self {
        let seed = format!("{:?} {}", SystemTime::now(), std::process::id());
        Self {
            id: format!("{:08x}", xxhash_rust::xxh3::xxh3_64(seed.as_bytes()) as u32),
            store: None,
            is_private: true,
            listener: None,
            events: Mutex::default(),
            failure: Mutex::default(),
            lock: None,
        }
    }

    pub fn create(store: &Arc<Store>) -> Result<Self> {
        let journal = Self::unrecorded();
        let lock = Liveness::of(store, &journal.id).claim()?.context("another run has this run's id")?;
        Ok(Self { store: Some(store.clone()), is_private: false, lock: Some(lock), ..journal })
    }

    /// Takes up a stored run. `handed_lock` is its lock, if the process that started it handed that over.
    pub fn reopen(store: &Arc<Store>, id: &str, handed_lock: Option<File>) -> Result<Self> {
        let lock = match handed_lock {
            Some(lock) => lock,
            None => Liveness::of(store, id)
                .claim()?
                .context(format!("run {id} is still running"))
                .hint(format!("follow it with `tidegate status {id} --wait`"))?,
        };
        Liveness::announce(&lock)?;
        let journal = Self::private_view(store, id)?;
        if journal.was_cut_short() {
            orphans::end_marked(RUN_VARIABLE, id);
        }
        Ok(Self { is_private: false, lock: Some(lock), ..journal })
    }

    /// A stored run's events, to which this process adds only for itself.
    pub fn private_view(store: &Arc<Store>, id: &str) -> Result<Self> {
        let events = Mutex::new(store.events(id, 0)?);
        Ok(Self { id: id.into(), store: Some(store.clone()), events, ..Self::unrecorded() })
    }

    /// Whether it began its steps and never ended.
    fn was_cut_short(&self) -> bool {
        match &self.events.locked()[..] {
            [_planned, .., last] => !matches!(last.event, Event::Ended(_)),
            _ => false,
        }
    }

    pub fn with_listener(self, listener: impl Fn(&Event, &Journal) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Box::new(listener)), ..self }
    }

    pub fn into_lock(self) -> Option<File> {
        self.lock
    }

    pub fn store(&self) -> Result<&Arc<Store>> {
        self.store.as_ref().context("this run has no store, since the git directory cannot be written")
    }

    fn store_to_write(&self) -> Option<&Arc<Store>> {
        if self.is_private { None } else { self.store.as_ref() }
    }

    /// The folder of the run's logs and artifacts, if it is recorded.
    pub fn folder(&self) -> Option<PathBuf> {
        Some(self.store_to_write()?.run_folder(&self.id))
    }

    pub fn emit(&self, event: Event) {
        let mut events = self.events.locked();
        events.push(Stamped { at_ms: now_ms(), event: event.clone() });
        if let Some(store) = self.store_to_write()
            && let Err(error) = self.record_last(store, &events)
        {
            self.failure.locked().get_or_insert(store::note_damage(error).context("cannot record the run").to_string());
        }
        // The listener may ask for the state.
        drop(events);
        if let Some(listener) = &self.listener {
            listener(&event, self);
        }
    }

    fn record_last(&self, store: &Store, events: &[Stamped]) -> Result<()> {
        let Some(last) = events.last() else { return Ok(()) };
        if !matches!(last.event, Event::Ended(_)) {
            return store.append(&self.id, last, None);
        }
        store.append(&self.id, last, Some(RunState::from_events(&self.id, events, true).status))?;
        Liveness::of(store, &self.id).retire();
        if let Some(lock) = &self.lock {
            let _ = lock.unlock();
        }
        Ok(())
    }

    /// Fails if the store has refused an event. Such a run could be made to do the same work again.
    pub fn check_recorded(&self) -> Result<()> {
        match &*self.failure.locked() {
            Some(failure) => Err(Error::new(failure)),
            None => Ok(()),
        }
    }

    /// Shows `status` that the run is not stalled.
    pub fn show_sign_of_life(&self) {
        if let Some(lock) = &self.lock {
            let _ = lock.set_modified(SystemTime::now());
        }
    }

    /// What whoever stopped the run gave as the reason.
    pub fn stop_reason(&self) -> Option<String> {
        self.store.as_ref()?.stop_reason(&self.id).ok()?
    }

    pub fn state(&self) -> RunState {
        RunState::from_events(&self.id, &self.events.locked(), true)
    }
}
