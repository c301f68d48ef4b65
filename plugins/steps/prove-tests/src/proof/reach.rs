//! Whether a written case runs the changed code. One that reads the source's text can fail on wrong code without it.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::REGRESSION_GAP;
use tidegate_languages::{RUNNING, for_path};
use tidegate_outputs::Fault;
use tidegate_runners::probes::{ProbedFile, Probes};
use tidegate_runners::{Case, Hit, Results};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding};
use tidegate_sdk::workspace::Edit;

use super::{Proof, wrong_code};
use crate::written::{self, Written};

#[derive(Default)]
pub struct Reach {
    pub probes: Probes,
    /// Those of the first run of the written tests, which has the probes.
    pub results: Results,
}

impl Reach {
    pub fn prepare(change: &Change, written: &[Written]) -> Self {
        let mut changes = if written.is_empty() { Vec::new() } else { repo::compare(Tree::Base, Tree::Draft) };
        changes.retain(|diff| change.sources().any(|file| file.path() == diff.path));
        Self { probes: Probes::place(Tree::Draft, &changes), results: Results::default() }
    }

    pub fn edits(&self, proof: &Proof) -> Vec<Edit> {
        let with_tests =
            |edit: &Edit| wrong_code::with_kept_tests(proof, &edit.path, edit.text.clone().unwrap_or_default());
        self.probes.edits.iter().map(with_tests).collect()
    }

    /// What the kept tests run. If anything was cut since the first run, that takes another.
    pub fn hits_of_kept(&self, proof: &Proof) -> Vec<Hit> {
        if proof.failures.is_empty() {
            return self.results.hits.clone();
        }
        proof.run_files(&proof.kept_test_files(), self.edits(proof), None).hits
    }

    /// Whether the probes show that a case runs no changed function of a file. It takes no further run.
    pub fn rules_out(&self, case: &Case, path: &str) -> bool {
        let Some(probed) = self.probes.of(path).filter(|probed| probed.was_loaded(&self.results)) else { return false };
        let names_a_case = |hit: &&Hit| self.results.cases.keys().any(|any| hit.names_case(any));
        probed.hits(&self.results).iter().all(|hit| names_a_case(hit) && !hit.names_case(case))
    }

    pub fn is_run_by(&self, proof: &Proof, gap: &Finding, case: &Case) -> bool {
        let path = &gap.path;
        let probed = self.probes.of(path).filter(|probed| !probed.sites.is_empty());
        if probed.is_some_and(|probed| probed.hits(&self.results).iter().any(|hit| hit.names_case(case))) {
            return true;
        }
        let Some(probed) = probed.filter(|probed| probed.was_loaded(&self.results)) else {
            return self.loads(proof, path, case);
        };
        if proof.change.file(path).is_none_or(|file| may_be_outside_functions(file, gap)) {
            return true;
        }
        !probed.hits(&self.results).is_empty() && self.is_run_alone(proof, probed, case)
    }

    /// For a runner that does not say which case is running, the case is run without the others of its file.
    fn is_run_alone(&self, proof: &Proof, probed: &ProbedFile, case: &Case) -> bool {
        let Some(text) = proof.file(&case.file).and_then(|file| written::with_only(file, file.index_of(case)?)) else {
            return true;
        };
        if self.probes.edits.iter().any(|edit| edit.path == case.file) {
            return !self.rules_out(case, &probed.path);
        }
        report::log(&format!("running \"{}\" by itself", case.name));
        let mut edits = self.edits(proof);
        edits.push(Edit { path: case.file.clone(), text: Some(text) });
        let alone = proof.run_files(std::slice::from_ref(&case.file), edits, None);
        if alone.ran(case) { !probed.hits(&alone).is_empty() } else { !self.rules_out(case, &probed.path) }
    }

    /// Where no probe has run, the file is broken on purpose, and the case must notice.
    fn loads(&self, proof: &Proof, path: &str, case: &Case) -> bool {
        let Some(code) = for_path(RUNNING, path).and_then(|language| language.code_that_fails_to_load(path)) else {
            // Probes that were compiled in would have run.
            let has_probes = self.probes.of(path).is_some_and(|probed| !probed.sites.is_empty());
            let is_in_functions = proof.change.file(path).is_some_and(|file| !file.changes_outside_functions());
            return !(has_probes && is_in_functions && self.results.passed(case));
        };
        let text = format!("{}\n{code}\n", repo::text(Tree::Draft, path).unwrap_or_default());
        let broken = vec![Edit { path: path.into(), text: Some(text) }];
        !proof.run_files(std::slice::from_ref(&case.file), broken, None).passed(case)
    }
}

/// Any test that loads a file runs such code. A fix is taken back whole, and so may be noticed through a constant.
fn may_be_outside_functions(file: &File, gap: &Finding) -> bool {
    let is_about_a_function =
        file.symbol_of(gap).is_some_and(|symbol| matches!(symbol.kind.as_str(), "function" | "method"));
    file.changes_outside_functions() && (gap.kind == REGRESSION_GAP || !is_about_a_function)
}

/// Drops the case if it does not run the code behind a gap, and says whether it does.
pub fn keep_if_it_runs(proof: &mut Proof, reach: &Reach, gap: &Finding, case: &Case) -> bool {
    let is_witness_of_another = proof.witnesses.values().flatten().any(|witness| witness.case == *case);
    if reach.is_run_by(proof, gap, case) {
        return true;
    }
    if !is_witness_of_another && let Some(file_index) = proof.files.iter().position(|file| file.path() == case.file) {
        let detail = format!(
            "The test \"{}\" does not run the changed code of {}, so it can only be reading its text.",
            case.name, gap.path
        );
        proof.reject(file_index, proof.files[file_index].index_of(case), Fault::TestReadsSource, detail);
    }
    false
}
