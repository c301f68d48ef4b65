//! The real binary on throwaway repositories.
//!
//! A test that needs more than git and a shell is marked as ignored. `scripts/test` installs the tools and runs those too.

#![expect(clippy::disallowed_methods, reason = "tests start programs as a user would")]

mod agents;
mod api_collection;
mod audit;
mod authoring;
mod checkers;
mod checkpoint;
mod classification;
mod commands;
#[cfg(target_os = "linux")]
mod confined_gates;
#[cfg(target_os = "linux")]
mod confinement;
mod delivery;
mod dependencies;
mod disarming;
mod disk_use;
mod doc_gaps;
mod docs_loop;
mod evidence;
mod evidence_hints;
mod evidence_runs;
mod faults;
mod forges;
mod git_hooks;
mod habits;
mod in_ci;
#[cfg(target_os = "linux")]
mod inside_agents;
mod java;
mod languages;
mod layers;
mod links;
mod manual;
mod next_steps;
mod nothing_lost;
mod older_errors;
mod outside_languages;
mod own_rules;
mod packages;
mod pipelines;
mod plugins;
mod proof;
mod push;
mod push_answers;
#[cfg(target_os = "linux")]
mod ready_to_merge;
mod real_agents;
mod reference;
mod released_components;
mod reports;
mod repositories;
mod routes;
mod rules;
mod runners;
mod scheduler;
mod secrets;
mod setup;
mod shared_policy;
mod slight_changes;
mod step_limits;
mod stop_hook;
#[cfg(target_os = "linux")]
mod stop_hosts;
#[cfg(target_os = "linux")]
mod stress;
mod support;
mod task;
mod task_files;
mod test_gaps;
mod validation;
mod verdicts;

#[test]
fn every_test_file_is_registered() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    for entry in std::fs::read_dir(folder).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if let Some(module) = name.strip_suffix(".rs").filter(|module| *module != "main") {
            assert!(include_str!("main.rs").contains(&format!("mod {module};")), "{name} is never run");
        }
    }
}
