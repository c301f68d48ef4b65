//! The project's linters and type checkers must find nothing new in what is kept.

use tidegate_checkers::edits::{self, NewError};
use tidegate_language::checking::Purpose;
use tidegate_outputs::Fault;

use super::{Proof, screen};

const MAX_SHOWN: usize = 10;

/// A refusal changes what is kept, so the rest is checked again.
pub fn refuse_rejected(proof: &mut Proof) {
    loop {
        let kept: Vec<String> = proof.kept().map(|file| file.path().into()).collect();
        if kept.is_empty() {
            return;
        }
        let revision = proof.revision(Vec::new());
        proof.checked = edits::check(proof.tester.get_mut(), &[Purpose::Typecheck, Purpose::Lint], &kept, revision);
        let errors = std::mem::take(&mut proof.checked.errors);
        if errors.is_empty() {
            return;
        }
        // An error that names no written file may be the doing of any.
        let names_a_file = errors.iter().any(|error| kept.contains(&error.problem.path));
        for file_index in 0..proof.files.len() {
            let path = proof.files[file_index].path();
            let own: Vec<&NewError> =
                errors.iter().filter(|error| !names_a_file || error.problem.path == path).collect();
            if let Some(first) = own.first() {
                let said: Vec<String> = own.iter().take(MAX_SHOWN).map(|error| described(error)).collect();
                let detail = format!("{} rejects {path}.\n{}", first.tool, said.join("\n"));
                proof.refuse(file_index, Fault::TestFailsChecker, detail);
            }
        }
        screen::refuse_emptied(proof);
    }
}

fn described(NewError { problem, .. }: &NewError) -> String {
    let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{line} {}\n{}", problem.path, problem.message, problem.details.join("\n")).trim().into()
}
