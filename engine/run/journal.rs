//! A run's events as they happen: kept, stored and shown.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};

use super::events::{Event, Stamped, now_ms};
use crate::process::orphans;
use crate::report::Report;
use crate::report::progress::Progress;
use crate::store::{self, Liveness, Store};
use crate::sync::Locked;

pub struct Journal {
    pub id: String,
    pub store: Option<Arc<Store>>,
    progress: Option<Arc<Progress>>,
    events: Mutex<Vec<Stamped>>,
    /// The first event that the store refused.
    failure: Mutex<Option<String>>,
    /// Held while the run is alive.
    lock: Option<File>,
    is_shadow: bool,
}

impl Journal {
    /// A journal that only this process sees.
    pub fn unrecorded() -> Self {
        let seed = format!("{:?} {}", std::time::SystemTime::now(), std::process::id());
        let id = format!("{:08x}", xxhash_rust::xxh3::xxh3_64(seed.as_bytes()) as u32);
        Self {
            id,
            store: None,
            progress: None,
            events: Mutex::default(),
            failure: Mutex::default(),
            lock: None,
            is_shadow: false,
        }
    }

    pub fn create(store: &Arc<Store>) -> Result<Self> {
        let journal = Self::unrecorded();
        let lock = Liveness::of(store, &journal.id).claim()?.context("another run has this run's id")?;
        Ok(Self { store: Some(store.clone()), lock: Some(lock), ..journal })
    }

    /// Takes up a stored run. `lock` is its lock, if the process that started it handed that over.
    pub fn reopen(store: &Arc<Store>, id: &str, lock: Option<File>) -> Result<Self> {
        let Some(lock) = lock.map_or_else(|| Liveness::of(store, id).claim(), |lock| Ok(Some(lock)))? else {
            bail!("run {id} is still running\nhint: follow it with `tidegate status {id} --wait`");
        };
        Liveness::announce(&lock)?;
        let events = store.events(id, 0)?;
        if events.len() > 1 && events.last().is_some_and(|last| !matches!(last.event, Event::Ended(_))) {
            orphans::end_marked(super::RUN_VARIABLE, id);
        }
        let events = Mutex::new(events);
        Ok(Self { id: id.into(), store: Some(store.clone()), lock: Some(lock), events, ..Self::unrecorded() })
    }

    /// A stored run's events, to which this process adds only for itself.
    pub fn shadow(store: &Arc<Store>, id: &str) -> Result<Self> {
        let events = Mutex::new(store.events(id, 0)?);
        Ok(Self { id: id.into(), store: Some(store.clone()), events, is_shadow: true, ..Self::unrecorded() })
    }

    pub fn shown_by(self, progress: Arc<Progress>) -> Self {
        Self { progress: Some(progress), ..self }
    }

    pub fn into_lock(self) -> Option<File> {
        self.lock
    }

    /// The folder of the run's logs and artifacts.
    pub fn folder(&self) -> Option<PathBuf> {
        self.store.as_ref().filter(|_| !self.is_shadow).map(|store| store.run_folder(&self.id))
    }

    pub fn emit(&self, event: Event) {
        let stamped = Stamped { at_ms: now_ms(), event };
        if let Some(progress) = &self.progress {
            progress.on(&stamped.event);
        }
        let mut events = self.events.locked();
        let ended = matches!(stamped.event, Event::Ended(_));
        events.push(stamped);
        let Some(store) = self.store.as_ref().filter(|_| !self.is_shadow) else { return };
        let verdict = ended.then(|| Report::from_events(&self.id, &events, true).status);
        match store.append(&self.id, &events[events.len() - 1], verdict) {
            Ok(()) if ended => {
                Liveness::of(store, &self.id).retire();
                self.lock.iter().for_each(|lock| drop(lock.unlock()));
            }
            Ok(()) => {}
            Err(error) => {
                self.failure
                    .locked()
                    .get_or_insert(format!("cannot record the run: {error:#}{}", store::note_damage(&error)));
            }
        }
    }

    /// Shows `status` that the run is not stalled.
    pub fn touch(&self) {
        self.lock.iter().for_each(|lock| drop(lock.set_modified(std::time::SystemTime::now())));
    }

    /// Fails if the store has refused an event.
    pub fn check_recorded(&self) -> Result<()> {
        self.failure.locked().clone().map_or(Ok(()), |failure| Err(anyhow::Error::msg(failure)))
    }

    pub fn report(&self) -> Report {
        Report::from_events(&self.id, &self.events.locked(), true)
    }
}
