//! The `report` capability.

use std::collections::HashSet;

use postcard::experimental::serialized_size;
use wasmtime::Result;

use crate::host::StepContext;
use crate::host::bindings::report::{self, ClassifiedFile, Finding, RecordedFinding, State, StepResult};
use crate::host::guest::Guest;
use crate::host::results::Call;
use crate::model::convert::Convert;
use crate::model::error::{self, Context, ensure};
use crate::model::finding as model;
use crate::model::outcome::{self, Settlement, StepOutcome};
use crate::pipeline::grant;
use crate::util::paths;

impl report::Host for Guest {
    fn add_finding(&mut self, finding: Finding) -> Result<String> {
        self.serve_traced(Call::AddFinding(finding.clone()), |context| {
            context.count_bytes(serialized_size(&finding)?)?;
            context.add_finding(finding.convert())
        })
    }

    fn state_of(&mut self, id: String) -> Result<Option<State>> {
        self.serve_traced(Call::StateOf(id.clone()), |context| {
            if let Some(settlement) = context.gathered.settlements.iter().rfind(|settlement| settlement.id == id) {
                return Ok(Some(settlement.state.convert()));
            }
            Ok(context.gathered.findings.iter().rfind(|found| found.id == id).map(|found| found.state.convert()))
        })
    }

    fn settle(&mut self, id: String, state: State, evidence: Vec<String>) -> Result<()> {
        self.serve_traced(Call::Settle(id.clone(), state, evidence.clone()), |context| {
            context.count_bytes(evidence.iter().map(String::len).sum())?;
            let earlier = context.earlier.iter().flat_map(|outcome| &outcome.gathered.findings);
            let found = earlier.chain(&context.gathered.findings).find(|found| found.id == id);
            let found =
                found.with_context(|| format!("it settled `{id}`, which neither it nor a step it needs reported"))?;
            ensure!(state == State::Open || !found.finding.needs_person, "it closed `{id}`, which only a person may");
            let closes_anothers_blocker = state != State::Open && found.blocks() && found.step != context.step.id;
            let can_repair = !context.step.grant.is_empty();
            let action = format!("close `{id}`, a blocking finding of another step");
            grant::require(can_repair || !closes_anothers_blocker, &action, "write_changed", true.into())?;
            context.gathered.settlements.push(Settlement { id, state: state.convert(), evidence });
            Ok(())
        })
    }

    fn earlier_findings(&mut self) -> Result<Vec<RecordedFinding>> {
        self.serve_traced(Call::EarlierFindings(), |context| Ok(outcome::findings(&context.earlier).convert()))
    }

    fn findings_so_far(&mut self) -> Result<Vec<RecordedFinding>> {
        self.serve_traced(Call::FindingsSoFar(), |context| Ok(context.services.findings_so_far().convert()))
    }

    fn classify(&mut self, files: Vec<ClassifiedFile>) -> Result<()> {
        self.serve_traced(Call::Classify(files.clone()), |context| {
            context.count_bytes(serialized_size(&files)?)?;
            context.gathered.classified.append(&mut files.convert());
            Ok(())
        })
    }

    fn classified_files(&mut self) -> Result<Vec<ClassifiedFile>> {
        self.serve_traced(Call::ClassifiedFiles(), |context| Ok(outcome::classified(&context.earlier).convert()))
    }

    fn classes_of(&mut self, paths: Vec<String>) -> Result<Vec<Option<ClassifiedFile>>> {
        self.serve_traced(Call::ClassesOf(paths.clone()), |context| {
            let wanted: HashSet<&String> = paths.iter().collect();
            let classes = outcome::classes(&context.earlier, |path| wanted.contains(path));
            Ok(paths.iter().map(|path| classes.get(path).cloned().convert()).collect())
        })
    }

    fn set_output(&mut self, name: String, json: String) -> Result<()> {
        self.serve_traced(Call::SetOutput(name.clone(), json.clone()), |context| {
            context.count_bytes(name.len() + json.len())?;
            serde_json::from_str::<serde::de::IgnoredAny>(&json)
                .with_context(|| format!("its output `{name}` is not JSON"))?;
            context.gathered.outputs.insert(name, json);
            Ok(())
        })
    }

    fn earlier_outputs(&mut self, name: String) -> Result<Vec<String>> {
        self.serve_traced(Call::EarlierOutputs(name.clone()), |context| {
            Ok(context.earlier.iter().filter_map(|outcome| outcome.gathered.outputs.get(&name).cloned()).collect())
        })
    }

    fn earlier_steps(&mut self) -> Result<Vec<StepResult>> {
        self.serve_traced(Call::EarlierSteps(), |context| {
            context.earlier.iter().map(|outcome| context.step_result(outcome)).collect()
        })
    }

    fn unchecked(&mut self, reason: String) -> Result<()> {
        self.serve_traced(Call::Unchecked(reason.clone()), |context| {
            context.count_bytes(reason.len())?;
            ensure!(!reason.trim().is_empty(), "it called something unchecked without a reason");
            if !context.gathered.unchecked.contains(&reason) {
                context.gathered.unchecked.push(reason);
            }
            Ok(())
        })
    }

    fn artifact(&mut self, name: String, text: String) -> Result<()> {
        self.serve_traced(Call::Artifact(name.clone(), text.clone()), |context| {
            context.count_bytes(name.len() + text.len())?;
            paths::check_relative(&name)?;
            context.gathered.artifacts.insert(name, text);
            Ok(())
        })
    }

    fn param(&mut self, name: String) -> Result<Option<String>> {
        self.serve_traced(Call::Param(name.clone()), |context| {
            if name == "round" && context.round > 1 {
                return Ok(Some(context.round.to_string()));
            }
            context.services.param(&name)
        })
    }

    fn recall(&mut self) -> Result<Option<String>> {
        self.serve_traced(Call::Recall(), |context| context.services.recall())
    }

    fn remember(&mut self, text: String) -> Result<()> {
        self.serve(|context| {
            context.count_bytes(text.len())?;
            // A cached result would not store this again.
            context.trace = None;
            context.services.remember(&text)
        })
    }

    fn log(&mut self, line: String) -> Result<()> {
        self.serve(|context| {
            context.count_bytes(line.len())?;
            context.services.log(&line);
            context.last_log = Some(line);
            Ok(())
        })
    }
}

impl StepContext {
    fn add_finding(&mut self, mut finding: model::Finding) -> error::Result<String> {
        ensure!(!finding.kind.is_empty(), "it reported a finding without a kind");
        finding.confidence = finding.confidence.min(100);
        if self.step.advisory && finding.priority.is_blocking() {
            finding.priority = model::Priority::Medium;
        }
        let id = self.new_id(&finding);
        let mut state = model::State::Open;
        if !finding.needs_person
            && let Some(waiver) = self.services.waiver_for(&finding)?
        {
            state = model::State::Waived;
            finding.evidence.push(waiver);
        }
        let step = self.step.id.clone();
        self.gathered.findings.push(model::RecordedFinding { id: id.clone(), step, state, finding });
        Ok(id)
    }

    fn new_id(&mut self, finding: &model::Finding) -> String {
        let hash = finding.identity();
        let count = self.id_counts.entry(hash.clone()).or_insert(0);
        *count += 1;
        if *count == 1 { hash } else { format!("{hash}-{count}") }
    }

    fn step_result(&self, outcome: &StepOutcome) -> error::Result<StepResult> {
        let step = self.services.pipeline().step(&outcome.id)?;
        let deliveries = outcome.gathered.deliveries.iter();
        Ok(StepResult {
            id: outcome.id.clone(),
            title: step.title.clone(),
            needs: step.needs.clone(),
            status: outcome.status.name().into(),
            reason: outcome.reason.clone(),
            delivered: deliveries.flat_map(|delivery| delivery.files.keys().cloned()).collect(),
        })
    }
}
