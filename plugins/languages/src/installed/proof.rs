//! An installed language's mutants and probes.

use tidegate_language::proving::{Formatter, Mutation, ProbedText, Probing, Proving, TestWords};
use tidegate_sdk::languages::{self, Mutant};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::Capture;
use tidegate_sdk::workspace::Edit;

use super::{Installed, forever, list};

impl Proving for Installed {
    fn mutation(&self) -> &'static Mutation {
        forever(Mutation {
            query: "",
            opposites: &[],
            negate: |_| None,
            empty_statement: "",
            empty_result: None,
            needs_no_test: list(&self.definition.needs_no_test),
            machine_checks: &[],
        })
    }

    fn mutants(&self, tree: Tree, path: &str) -> Vec<Mutant> {
        languages::mutants(self.name(), &repo::text(tree, path).unwrap_or_default())
    }

    fn probing(&self, _path: &str) -> Option<&'static Probing> {
        let probe = self.definition.probe.as_ref()?;
        Some(forever(Probing {
            query: "",
            // The recorder is among the language's support files, so only the call's form is handed on.
            recorder: forever(|_: &str| probe.call.clone()),
            call: |form, number| form.replace("NUMBER", &number.to_string()),
            around_expression: [&probe.open, &probe.middle, &probe.close],
            finish: |ProbedText { path, text, loading_call, .. }| {
                vec![Edit { path: path.into(), text: Some(format!("{text}\n{loading_call}\n")) }]
            },
        }))
    }

    fn probe_places(&self, tree: Tree, path: &str) -> Option<Vec<Capture>> {
        Some(languages::probe_places(self.name(), &repo::text(tree, path)?))
    }

    fn test_words(&self) -> &'static TestWords {
        let missing_name_errors = list(&self.definition.missing_name_errors);
        forever(TestWords { missing_name_errors, groups: list(&self.definition.test_groups) })
    }

    fn formatter(&self, _path: &str) -> Option<Formatter> {
        None
    }

    fn line_comment(&self, _path: &str) -> Option<&'static str> {
        Some(self.definition.line_comment.as_str()).filter(|mark| !mark.is_empty())
    }

    fn is_import_statement(&self, _line: &str) -> bool {
        false
    }
}
