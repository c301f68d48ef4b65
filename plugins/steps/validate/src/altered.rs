//! Changes to the scripts that validation commands lead to.

use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::repo::{self, Status, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_text::{paths, words};

use crate::recipes;
use crate::sources::{self, Line};

const INTERPRETERS: &str = "sh bash zsh python python3 node ruby perl";

/// `npm test` is only as frozen as the scripts that it leads to.
pub fn report(lines: &[Line]) {
    for dir in words::distinct(lines.iter().map(|line| &line.dir)) {
        let [before, after] = [Tree::Base, Tree::Head].map(|tree| sources::script_table(tree, dir).unwrap_or_default());
        let names: Vec<&String> = before.as_object().into_iter().flat_map(|table| table.keys()).collect();
        let mut callers: Vec<&str> = lines.iter().filter(|it| it.dir == *dir).map(|it| it.shell.as_str()).collect();
        let mut reached = Vec::new();
        while let Some(caller) = callers.pop() {
            let called: Vec<&str> = caller.split([' ', ';', '&', '|']).collect();
            report_files(dir, &called);
            report_recipes(dir, &called);
            let uses_manager = called.iter().any(|word| ["npm", "pnpm", "yarn", "bun"].contains(word));
            for name in names.iter().filter(|name| uses_manager && called.contains(&name.as_str())) {
                if !reached.contains(name) {
                    reached.push(name);
                    callers.extend(before[name].as_str());
                }
            }
        }
        for name in reached.into_iter().filter(|name| before[name] != after[name]) {
            let Some(old) = before[name].as_str().filter(|old| !old.contains("no test specified")) else { continue };
            let message = format!("The change alters the `{name}` script, which judges it.");
            altered(&paths::join(dir, "package.json"), &message)
                .symbol(name)
                .key(after[name].to_string())
                .evidence([format!("- {old}\n+ {}", after[name].as_str().unwrap_or_default())])
                .report();
        }
    }
}

/// The files that a shell line runs as programs, as against those that it reads or tests.
fn report_files(dir: &str, called: &[&str]) {
    let called: Vec<&str> = called.iter().copied().filter(|word| !word.is_empty()).collect();
    let is_run = |at: &usize| match at.checked_sub(1) {
        Some(before) => roles::among(INTERPRETERS, called[before]) || called[*at].ends_with(".sh"),
        None => true,
    };
    let named: Vec<String> =
        (0..called.len()).filter(is_run).filter_map(|at| paths::resolve(dir, called[at])).collect();
    let changed = repo::changed_files().into_iter().filter(|file| file.status != Status::Added);
    for file in
        changed.filter(|file| named.iter().any(|it| it == file.base_path()) && roles::role(&file.path) != Role::Test)
    {
        let content = repo::stat(Tree::Head, std::slice::from_ref(&file.path)).remove(0).map(|entry| entry.id);
        altered(&file.path, "The change alters this script, which judges it.")
            .key(content.unwrap_or_default())
            .report();
    }
}

/// The rules that `make TARGET` or `just TARGET` leads to.
fn report_recipes(dir: &str, called: &[&str]) {
    let files = recipes::FILES.iter().filter(|(program, _)| called.contains(program)).flat_map(|(_, files)| files);
    for file in files.map(|name| paths::join(dir, name)) {
        let [before, after] = [Tree::Base, Tree::Head].map(|tree| recipes::text(tree, &file).unwrap_or_default());
        let mut targets: Vec<&str> = called.to_vec();
        let mut at = 0;
        while let Some(&target) = targets.get(at) {
            let [old, new] = [&before, &after].map(|text| recipes::rule(text, target));
            let needed = old.first().and_then(|head| head.split_once(':')).map_or("", |it| it.1);
            let unseen: Vec<&str> = needed.split_whitespace().filter(|name| !targets.contains(name)).collect();
            targets.extend(unseen);
            // A line more checks no less, and another source file among the prerequisites is everyday work.
            if let Some(lost) = old.iter().find(|line| !new.iter().any(|kept| keeps(kept, line))) {
                altered(&file, &format!("The change alters the rule `{target}`, which judges it."))
                    .symbol(target)
                    .key(new.join("\n"))
                    .evidence([format!("- {}", lost.trim())])
                    .report();
            }
            at += 1;
        }
    }
}

fn keeps(new: &str, old: &str) -> bool {
    let has_all = || old.split_whitespace().all(|word| new.split_whitespace().any(|kept| kept == word));
    if old.starts_with(char::is_whitespace) { new.trim() == old.trim() } else { has_all() }
}

fn altered(path: &str, message: &str) -> Finding {
    Finding::new("COMMAND_CHANGED", Priority::High, path, message)
        .advice("Decide whether it still checks as much.")
        .for_a_person()
}
