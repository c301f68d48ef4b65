//! Caching a step that has no grant, by what it read.
//!
//! Such a step's only link to the world is its calls. If each of them, made again in order, gets
//! the answer that it got before, the step would do just what it did, and need not run.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::StepContext;
use super::bindings::languages::{self, TestRun};
use super::bindings::repo::{self, Matching, Tree};
use super::bindings::report::{self, ClassifiedFile, Finding, State};
use super::bindings::syntax::{self, Part};
use super::guest::Guest;
use crate::cache::{self, Cache};
use crate::model::error::Result;
use crate::model::outcome::Returned;

/// Lists the calls that can be made again, and makes them.
macro_rules! calls {
    ($($call:ident => $capability:ident::$function:ident($($argument:ident: $kind:ty),*);)*) => {
        #[derive(Serialize, Deserialize)]
        pub(super) enum Call {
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
    Behaviours => syntax::behaviours(tree: Tree, paths: Vec<String>);
    Resolve => syntax::resolve(tree: Tree, imports: Vec<(String, String)>);
    Query => syntax::query(tree: Tree, paths: Vec<String>, query: String);
    Definitions => languages::definitions();
    Routes => languages::routes(language: String, tree: Tree, path: String);
    Mutants => languages::mutants(language: String, text: String);
    ProbePlaces => languages::probe_places(language: String, text: String);
    ProjectIn => languages::project_in(language: String, tree: Tree, dir: String);
    CommandFor => languages::command_for(language: String, tree: Tree, test: String);
    ReadResults => languages::read_results(language: String, run: TestRun);
    AddFinding => report::add_finding(finding: Finding);
    StateOf => report::state_of(id: String);
    Settle => report::settle(id: String, state: State, evidence: Vec<String>);
    EarlierFindings => report::earlier_findings();
    Classify => report::classify(files: Vec<ClassifiedFile>);
    ClassifiedFiles => report::classified_files();
    ClassesOf => report::classes_of(paths: Vec<String>);
    SetOutput => report::set_output(name: String, json: String);
    EarlierOutputs => report::earlier_outputs(name: String);
    EarlierSteps => report::earlier_steps();
    Artifact => report::artifact(name: String, text: String);
    Unchecked => report::unchecked(reason: String);
    Param => report::param(name: String);
    Recall => report::recall();
    FindingsSoFar => report::findings_so_far();
}

/// A step that makes more calls is not worth caching, and must not fill the host's memory.
const MAX_TRACE_BYTES: usize = 16 << 20;

/// The calls that a step has made so far.
#[derive(Default)]
pub(super) struct Trace {
    calls: Vec<AnsweredCall>,
    bytes: usize,
}

#[derive(Serialize, Deserialize)]
struct AnsweredCall {
    /// A [`Call`], encoded, in which form it takes a third of the memory.
    call: Vec<u8>,
    answer_hash: u128,
}

#[derive(Serialize, Deserialize)]
struct CachedResult {
    calls: Vec<AnsweredCall>,
    returned: Returned,
}

impl Guest {
    /// Serves a call that can be made again, and adds it to the trace.
    pub(super) fn serve_traced<T: Serialize>(
        &mut self,
        call: Call,
        answer: impl FnOnce(&mut StepContext) -> Result<T>,
    ) -> wasmtime::Result<T> {
        self.serve(|context| {
            let answer = answer(context)?;
            if let Some(trace) = &mut context.trace {
                let call = cache::encode(&call);
                trace.bytes += call.len() + size_of::<AnsweredCall>();
                trace.calls.push(AnsweredCall { call, answer_hash: xxh3_128(&cache::encode(&answer)) });
                if trace.bytes > MAX_TRACE_BYTES {
                    context.trace = None;
                }
            }
            Ok(answer)
        })
    }
}

/// What the step last returned, with its context as that run left it, if all that it read is the same.
pub fn replay(context: StepContext) -> Option<(StepContext, Returned)> {
    let cached: CachedResult = context.indexed.change.repo.cache.get_value(&key(&context))?;
    let mut guest = Guest::new(Some(context));
    for before in cached.calls {
        postcard::from_bytes::<Call>(&before.call).ok()?.make_again(&mut guest).ok()?;
        let now = guest.context.as_mut()?.trace.as_mut()?.calls.pop()?;
        if now.answer_hash != before.answer_hash {
            return None;
        }
    }
    Some((guest.context?, cached.returned))
}

/// Has nothing be recorded of this run of the step.
pub fn forgo(context: &mut StepContext) {
    context.trace = None;
}

pub fn record(context: &mut StepContext, returned: &Returned) {
    if let Some(trace) = context.trace.take() {
        let result = CachedResult { calls: trace.calls, returned: returned.clone() };
        context.indexed.change.repo.cache.put_value(&key(context), &result);
    }
}

fn key(context: &StepContext) -> String {
    let step = &context.step;
    let repository = context.indexed.change.repo.cache_name();
    let identity = cache::encode(&(&step.component.sha256, step.settings.to_string(), &step.id, repository));
    Cache::facts_key("results", &format!("{:032x}", xxh3_128(&identity)))
}
