//! When a step's time ends.

use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::model::error::{Error, Result, failure};
use crate::process::Limits;

/// After a command or an agent has used up the time, the step gets this long to say so.
const GRACE: Duration = Duration::from_secs(3);

pub struct Deadline {
    pub at: Instant,
    /// The step's own, to name in the error.
    timeout: Duration,
    pub cancel: CancellationToken,
    has_waited_outside: bool,
}

impl Deadline {
    /// The time starts now. `latest` is when the whole run must end, if it must.
    pub fn new(timeout: Duration, latest: Option<Instant>, cancel: CancellationToken) -> Self {
        let own = Instant::now() + timeout.min(Limits::NONE.total);
        Self { at: latest.map_or(own, |latest| latest.min(own)), timeout, cancel, has_waited_outside: false }
    }

    /// Says that the step is about to wait for a command, an agent or git.
    pub fn allow_grace(&mut self) {
        self.has_waited_outside = true;
    }

    pub fn time_left(&self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    pub fn check(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::stopped());
        }
        let grace = if self.has_waited_outside { GRACE } else { Duration::ZERO };
        if Instant::now() >= self.at + grace {
            return Err(out_of_time(self.timeout));
        }
        Ok(())
    }
}

pub fn out_of_time(timeout: Duration) -> Error {
    failure!("it ran past its timeout of {}", humantime::format_duration(timeout))
}
