//! `demo`.

use clap::Args;

use super::SUCCESS;
use super::output::Output;
use crate::gates::demo;
use crate::model::error::Result;
use crate::model::state::Status;
use crate::report::Format;
use crate::report::terminal::{DIM, paint};

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    output: Output,
}

impl Demo {
    pub fn execute(self) -> Result<u8> {
        let sample = demo::create_sample()?;
        if self.output.format == Format::Human && !self.output.quiet {
            let note = format!("A sample shop is in {}. Its last commit leaves gaps on purpose.", sample.display());
            anstream::eprintln!("{}\n", paint(DIM, note));
        }
        let state = demo::run(&sample, self.output.verbosity())?;
        let exit_status = self.output.show(&state)?;
        // Finding the planted gaps is the demo working.
        Ok(if state.status == Status::NeedsAttention { SUCCESS } else { exit_status })
    }
}
