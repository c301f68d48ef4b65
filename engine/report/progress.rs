//! A live display, on stderr, of the steps that are taking a while.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::human;
use crate::model::events::Event;
use crate::util::sync::Locked;
use crate::util::text::printable;

/// A quicker step is never drawn.
const PATIENCE: Duration = Duration::from_millis(400);
const FRAME: Duration = Duration::from_millis(100);

pub struct Progress {
    bars: MultiProgress,
    /// Also print each line that steps log.
    verbose: bool,
    state: Mutex<State>,
    compiling: Once,
}

#[derive(Default)]
struct State {
    titles: BTreeMap<String, String>,
    running: BTreeMap<String, Running>,
    /// A line for each task.
    tasks: BTreeMap<String, ProgressBar>,
}

struct Running {
    since: Instant,
    doing: String,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn start(verbose: bool) -> Arc<Self> {
        let progress =
            Arc::new(Self { bars: MultiProgress::new(), verbose, state: Mutex::default(), compiling: Once::new() });
        if std::io::stderr().is_terminal() {
            let weak = Arc::downgrade(&progress);
            std::thread::spawn(move || {
                while let Some(progress) = weak.upgrade() {
                    progress.draw();
                    // Holding it while asleep would keep its lines on the screen after the run has ended.
                    drop(progress);
                    std::thread::sleep(FRAME);
                }
            });
        }
        progress
    }

    pub fn compiling(&self) {
        self.compiling.call_once(|| self.say("Compiling steps for this machine; later runs skip this."));
    }

    pub fn on(&self, event: &Event) {
        let mut state = self.state.locked();
        match event {
            Event::Planned(planned) => {
                state.titles = planned.steps.iter().map(|step| (step.id.clone(), step.title.clone())).collect()
            }
            Event::TaskChanged(task) => {
                let style = ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
                let new = || self.bars.add(ProgressBar::new_spinner().with_style(style));
                let bar = state.tasks.entry(task.id.clone()).or_insert_with(new);
                bar.set_message(printable(&human::task_row(task)));
            }
            Event::Ended(_) => *state = State::default(),
            Event::StepStarted { step } if !state.tasks.contains_key(step) => {
                let doing = state.titles.get(step).cloned().unwrap_or_default();
                state.running.insert(step.clone(), Running { since: Instant::now(), doing, bar: None });
            }
            Event::Repairing { step, attempt } => {
                self.say(&printable(&format!("{step} did not pass, so the agent has attempt {attempt}.")));
                state.running.insert(step.clone(), Running { since: Instant::now(), doing: String::new(), bar: None });
            }
            Event::Moved { .. } => state.running.clear(),
            Event::Log { step, line } => {
                if let Some(running) = state.running.get_mut(step) {
                    running.doing.clone_from(line);
                }
                if self.verbose {
                    self.say(&printable(&format!("{step}: {line}")));
                }
            }
            Event::StepFinished(outcome) => {
                if let Some(bar) = state.running.remove(&outcome.id).and_then(|running| running.bar) {
                    bar.finish_and_clear();
                }
            }
            _ => {}
        }
    }

    fn say(&self, line: &str) {
        self.bars.suspend(|| eprintln!("{line}"));
    }

    fn draw(&self) {
        for bar in self.state.locked().tasks.values() {
            bar.tick();
        }
        for (id, running) in &mut self.state.locked().running {
            if running.since.elapsed() <= PATIENCE {
                continue;
            }
            let bar = running.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{spinner:.cyan} {prefix:.bold} {elapsed:.dim} {wide_msg}");
                let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
                self.bars.add(bar.with_prefix(id.clone()).with_elapsed(running.since.elapsed()))
            });
            bar.set_message(printable(&running.doing));
            bar.tick();
        }
    }
}
