//! Caching a step that has no grant, by what it read.
//!
//! Such a step's only link to the world is its calls. If each of them, made again in order, gets
//! the answer that it got before, the step would do just what it did, and need not run.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::Guest;
use super::host::Host;
use crate::cache::{self, Cache};
use crate::wit::Outcome;
use crate::wit::repo::{self, Matching, Tree};
use crate::wit::report::{self, ClassifiedFile, Finding, State};
use crate::wit::syntax::{self, Part};

/// Lists the calls that can be made again, and makes them.
macro_rules! calls {
    ($($call:ident => $capability:ident::$function:ident($($argument:ident: $kind:ty),*);)*) => {
        #[derive(Serialize, Deserialize)]
        pub enum Call {
            $($call($($kind),*),)*
        }

        impl Call {
            fn make_again(self, guest: &mut Guest) -> wasmtime::Result<()> {
                match self {
                    $(Self::$call($($argument),*) => $capability::Host::$function(guest, $($argument),*).map(drop),)*
                }
            }
        }
    };
}

calls! {
    CurrentChange => repo::current_change();
    Compare => repo::compare(old: Tree, new: Tree);
    Files => repo::files(tree: Tree, globs: Vec<String>);
    Stat => repo::stat(tree: Tree, paths: Vec<String>);
    Follow => repo::follow(tree: Tree, path: String);
    Read => repo::read(tree: Tree, paths: Vec<String>);
    Search => repo::search(tree: Tree, words: Vec<String>, how: Matching, globs: Vec<String>);
    History => repo::history(paths: Vec<String>, limit: u32);
    Extensions => syntax::extensions();
    Outline => syntax::outline(tree: Tree, paths: Vec<String>, parts: Vec<Part>);
    FindMentions => syntax::find_mentions(tree: Tree, paths: Vec<String>, names: Vec<String>);
    Resolve => syntax::resolve(tree: Tree, imports: Vec<(String, String)>);
    Query => syntax::query(tree: Tree, paths: Vec<String>, query: String);
    AddFinding => report::add_finding(finding: Finding);
    StateOf => report::state_of(id: String);
    Settle => report::settle(id: String, state: State, evidence: Vec<String>);
    EarlierFindings => report::earlier_findings();
    Classify => report::classify(files: Vec<ClassifiedFile>);
    ClassifiedFiles => report::classified_files();
    SetOutput => report::set_output(name: String, json: String);
    EarlierOutputs => report::earlier_outputs(name: String);
    EarlierSteps => report::earlier_steps();
    Artifact => report::artifact(name: String, text: String);
    Unchecked => report::unchecked(reason: String);
    Param => report::param(name: String);
    Recall => report::recall();
    FindingsSoFar => report::findings_so_far();
}

/// Each call, with a hash of its answer.
pub type Trace = Vec<(Call, u128)>;

/// A step that makes more calls is not worth caching, and must not fill the host's memory.
const MAX_TRACE_BYTES: usize = 16 << 20;

impl Guest {
    /// Serves a call that can be made again.
    pub(super) fn observe<T: Serialize>(
        &mut self,
        call: Call,
        answer: impl FnOnce(&mut Host) -> anyhow::Result<T>,
    ) -> wasmtime::Result<T> {
        self.serve(|host| {
            let answer = answer(host)?;
            host.trace_bytes += postcard::experimental::serialized_size(&call)? + size_of::<(Call, u128)>();
            host.trace.take_if(|_| host.trace_bytes > MAX_TRACE_BYTES);
            if let Some(trace) = &mut host.trace {
                trace.push((call, xxh3_128(&cache::encode(&answer))));
            }
            Ok(answer)
        })
    }
}

/// The step's last outcome, with the host as that run left it, if all that it read is the same.
pub fn replay(host: Host) -> Option<(Host, Outcome)> {
    let (trace, outcome): (Trace, Outcome) = host.run.plan.repo.cache.get_value(&key(&host))?;
    let mut guest = Guest::new(Some(host));
    for (call, answer) in trace {
        call.make_again(&mut guest).ok()?;
        guest.host.as_mut()?.trace.as_mut()?.pop().filter(|again| again.1 == answer)?;
    }
    Some((guest.host?, outcome))
}

pub fn record(host: &mut Host, outcome: &Outcome) {
    if let Some(trace) = host.trace.take() {
        host.run.plan.repo.cache.put_value(&key(host), &(trace, outcome));
    }
}

fn key(host: &Host) -> String {
    let (step, repo) = (&host.step, &host.run.plan.repo);
    let identity = cache::encode(&(&step.component.sha256, step.settings.to_string(), &step.id, repo.cache_name()));
    Cache::facts_key("results", &format!("{:032x}", xxh3_128(&identity)))
}
