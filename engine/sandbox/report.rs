//! The `report` capability.

use anyhow::{Context, ensure};
use wasmtime::Result;

use super::Guest;
use super::host::Host;
use super::replay::Call;
use crate::run::outcome::{self, Settlement};
use crate::wit::report::{self, ClassifiedFile, Finding, Priority, RecordedFinding, State, StepResult};
use crate::{paths, waivers};

impl report::Host for Guest {
    fn add_finding(&mut self, finding: Finding) -> Result<String> {
        self.observe(Call::AddFinding(finding.clone()), |host| host.add_finding(finding))
    }

    fn state_of(&mut self, id: String) -> Result<Option<State>> {
        self.observe(Call::StateOf(id.clone()), |host| {
            let settled = host.gathered.settlements.iter().rfind(|it| it.id == id).map(|it| it.state);
            Ok(settled.or(host.gathered.findings.iter().rfind(|it| it.id == id).map(|it| it.state)))
        })
    }

    fn settle(&mut self, id: String, state: State, evidence: Vec<String>) -> Result<()> {
        self.observe(Call::Settle(id.clone(), state, evidence.clone()), |host| {
            host.charge(evidence.iter().map(String::len).sum())?;
            let all = host.earlier.iter().map(|outcome| &outcome.gathered).chain([&host.gathered]);
            let found = all.flat_map(|gathered| &gathered.findings).find(|found| found.id == id);
            let found =
                found.with_context(|| format!("it settled `{id}`, which neither it nor a step it needs reported"))?;
            ensure!(state == State::Open || !found.finding.needs_person, "it closed `{id}`, which only a person may");
            host.gathered.settlements.push(Settlement { id, state, evidence });
            Ok(())
        })
    }

    fn earlier_findings(&mut self) -> Result<Vec<RecordedFinding>> {
        self.observe(Call::EarlierFindings(), |host| Ok(outcome::findings(&host.earlier)))
    }

    fn classify(&mut self, files: Vec<ClassifiedFile>) -> Result<()> {
        self.observe(Call::Classify(files.clone()), |host| {
            host.charge(postcard::experimental::serialized_size(&files)?)?;
            host.gathered.classified.extend(files);
            Ok(())
        })
    }

    fn classified_files(&mut self) -> Result<Vec<ClassifiedFile>> {
        self.observe(Call::ClassifiedFiles(), |host| Ok(outcome::classified(&host.earlier)))
    }

    fn set_output(&mut self, name: String, json: String) -> Result<()> {
        self.observe(Call::SetOutput(name.clone(), json.clone()), |host| {
            host.charge(name.len() + json.len())?;
            serde_json::from_str::<serde::de::IgnoredAny>(&json)
                .with_context(|| format!("its output `{name}` is not JSON"))?;
            host.gathered.outputs.insert(name, json);
            Ok(())
        })
    }

    fn earlier_outputs(&mut self, name: String) -> Result<Vec<String>> {
        self.observe(Call::EarlierOutputs(name.clone()), |host| {
            Ok(host.earlier.iter().filter_map(|it| it.gathered.outputs.get(&name).cloned()).collect())
        })
    }

    fn earlier_steps(&mut self) -> Result<Vec<StepResult>> {
        self.observe(Call::EarlierSteps(), |host| {
            host.earlier.iter().map(|it| Ok(it.as_result(host.run.plan.pipeline.step(&it.id)?))).collect()
        })
    }

    fn unchecked(&mut self, reason: String) -> Result<()> {
        self.observe(Call::Unchecked(reason.clone()), |host| {
            host.charge(reason.len())?;
            ensure!(!reason.trim().is_empty(), "it called something unchecked without a reason");
            if !host.gathered.unchecked.contains(&reason) {
                host.gathered.unchecked.push(reason);
            }
            Ok(())
        })
    }

    fn artifact(&mut self, name: String, text: String) -> Result<()> {
        self.observe(Call::Artifact(name.clone(), text.clone()), |host| {
            host.charge(name.len() + text.len())?;
            paths::check_relative(&name)?;
            host.gathered.artifacts.insert(name, text);
            Ok(())
        })
    }

    fn param(&mut self, name: String) -> Result<Option<String>> {
        self.observe(Call::Param(name.clone()), |host| match name.as_str() {
            "round" if host.attempts > 1 => Ok(Some(host.attempts.to_string())),
            _ => host.run.param(&host.step, &name),
        })
    }

    fn findings_so_far(&mut self) -> Result<Vec<RecordedFinding>> {
        self.observe(Call::FindingsSoFar(), |host| Ok(host.run.report().findings))
    }

    fn recall(&mut self) -> Result<Option<String>> {
        self.observe(Call::Recall(), |host| host.run.store()?.recall(&host.own_memory_key()))
    }

    fn remember(&mut self, text: String) -> Result<()> {
        self.serve(|host| {
            host.charge(text.len())?;
            host.trace = None;
            host.run.store()?.remember(&host.own_memory_key(), &text)
        })
    }

    fn log(&mut self, line: String) -> Result<()> {
        self.serve(|host| {
            host.charge(line.len())?;
            host.log(&line);
            host.last_log = Some(line);
            Ok(())
        })
    }
}

impl Host {
    pub fn log(&self, line: &str) {
        self.run.log(&self.step.id, line);
    }

    pub fn add_finding(&mut self, mut finding: Finding) -> anyhow::Result<String> {
        self.charge(postcard::experimental::serialized_size(&finding)?)?;
        ensure!(!finding.kind.is_empty(), "it reported a finding without a kind");
        finding.confidence = finding.confidence.min(100);
        if self.step.advisory && outcome::is_grave(finding.priority) {
            finding.priority = Priority::Medium;
        }
        let identity = crate::cache::encode(&(&finding.kind, &finding.path, &finding.symbol, &finding.key));
        let hash = format!("{:010x}", xxhash_rust::xxh3::xxh3_64(&identity) >> 24);
        let count = self.id_counts.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
        let id = if *count == 1 { hash } else { format!("{hash}-{count}") };
        let waived = match finding.needs_person {
            true => None,
            // In what is committed, so an agent's draft cannot waive anything.
            false => {
                let at_start = self.run.before_the_agent()?;
                waivers::reason(
                    &self.run.plan.config.waivers,
                    &self.stage.subject.head()?,
                    at_start.as_ref(),
                    &finding,
                )?
            }
        };
        let state = if waived.is_some() { State::Waived } else { State::Open };
        finding.evidence.extend(waived);
        self.gathered.findings.push(RecordedFinding { id: id.clone(), step: self.step.id.clone(), state, finding });
        Ok(id)
    }

    fn own_memory_key(&self) -> String {
        match self.run.plan.is_on_branch() {
            true => format!("{}/{}", self.memory_key(), self.run.line_of_work()),
            false => self.memory_key(),
        }
    }

    pub(super) fn memory_key(&self) -> String {
        format!("step/{}/{}", self.step.id, self.step.component.name)
    }
}
