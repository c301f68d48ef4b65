//! Locking without ceremony.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::model::error::Result;

pub trait Locked<T> {
    /// Locks even after a panic elsewhere, so one step's fault does not take down the run.
    fn locked(&self) -> MutexGuard<'_, T>;
}

impl<T> Locked<T> for Mutex<T> {
    fn locked(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A value that is worked out once, on first use, by something that can fail.
pub struct Memo<T>(Mutex<Option<T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Memo<T> {
    pub fn get_or(&self, make: impl FnOnce() -> Result<T>) -> Result<T> {
        // Whoever is making the value may need the pool, and would wait for ever for a worker that waits here.
        assert!(rayon::current_thread_index().is_none(), "a worker of the pool must be given this value");
        let mut slot = self.0.locked();
        match &*slot {
            Some(value) => Ok(value.clone()),
            None => Ok(slot.insert(make()?).clone()),
        }
    }

    pub fn get(&self) -> Option<T> {
        self.0.locked().clone()
    }

    pub fn set(&self, value: T) {
        *self.0.locked() = Some(value);
    }
}

/// For two jobs that mostly wait, as for a program, and so should not hold the pool's workers.
pub fn side_by_side<First: Send, Second>(
    first: impl FnOnce() -> First + Send,
    second: impl FnOnce() -> Second,
) -> (First, Second) {
    std::thread::scope(|scope| {
        let thread = scope.spawn(first);
        let second = second();
        (thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}
