//! What works here, and how to mend what does not.

use std::sync::Arc;

use serde::Serialize;

use super::{AGENTS, Project};
use crate::gates::hooks::agent_settings::{self, AgentCli};
use crate::gates::hooks::{git_hook, push_remote};
use crate::gates::post_commit;
use crate::git::{Repo, commit};
use crate::host::{Host, inspect};
use crate::model::agent::AgentName;
use crate::model::change::Target;
use crate::model::error::{Context, Result, bail, failure};
use crate::model::outcome::StepStatus;
use crate::model::request::Request;
use crate::pipeline;
use crate::pipeline::config::{self, Config};
use crate::pipeline::rules::Rules;
use crate::process::{Launch, Purpose};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::run::trust;
use crate::store::Store;
use crate::syntax::languages;

/// The first whose `merge-tree` and `patch-id` do all that tasks and pushes need.
const MIN_GIT: (u32, u32) = (2, 40);

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// It is not set up, which may well be meant.
    Off,
    Broken,
}

#[derive(Serialize)]
pub struct Verdict {
    pub subject: String,
    pub health: Health,
    /// With a line that starts with `hint:`, if there is something to do.
    pub message: String,
}

type Finding = Result<(Health, String)>;

struct Patient<'a> {
    repo: &'a Arc<Repo>,
    rules: Rules,
    /// The default one, if the user's cannot be read.
    config: Config,
    host: Arc<Host>,
}

pub fn examine(repo: &Arc<Repo>, host: Arc<Host>) -> Result<Vec<Verdict>> {
    let rules = Rules::local(repo)?;
    let loaded = Config::load(&rules);
    let read = loaded.as_ref().map(|_| ok("it is valid")).map_err(|error| failure!("{error}"));
    let patient = Patient { repo, rules, config: loaded.unwrap_or_default(), host };
    let is_readable = read.is_ok();
    let mut all = vec![
        ("git", patient.git()),
        ("configuration", read),
        ("pipelines", patient.pipelines()),
        ("run store", Store::open(repo).map(|store| ok(store.folder.display().to_string()))),
        ("cache", patient.cache()),
    ];
    if is_readable {
        all.extend([("commands", patient.commands()), ("tests", patient.tests()), ("agent", patient.agent())]);
    }
    all.extend([
        ("post-commit hook", patient.post_commit()),
        ("stop hook", patient.stop()),
        ("push remote", patient.push()),
    ]);
    let verdict = |(subject, found): (&str, Finding)| {
        let (health, message) = found.unwrap_or_else(|error| (Health::Broken, format!("{error}")));
        Verdict { subject: subject.into(), health, message }
    };
    Ok(all.into_iter().map(verdict).collect())
}

fn ok(message: impl Into<String>) -> (Health, String) {
    (Health::Ok, message.into())
}

fn not_installed(gate: &str) -> Finding {
    Ok((Health::Off, format!("it is not installed\nhint: `tidegate hook install {gate}`")))
}

impl Patient<'_> {
    fn git(&self) -> Finding {
        let said = self.repo.git().arg("version").text()?;
        let mut numbers = said.split([' ', '.']).filter_map(|word| word.parse().ok());
        let (major, minor) = MIN_GIT;
        let is_recent = numbers.next().zip(numbers.next()).is_some_and(|version| version >= MIN_GIT);
        if !is_recent {
            return Err(failure!("{said} is too old for `task`, `push` and `apply`")
                .hint(format!("install {major}.{minor} or later")));
        }
        commit::check_identity(self.repo).map(|()| ok(said))
    }

    fn pipelines(&self) -> Finding {
        let names = pipeline::names(&self.rules)?;
        for name in &names {
            for step in pipeline::load(&self.rules, name)?.steps {
                step.written.iter().try_for_each(|written| inspect::check(&self.host, &step, written))?;
            }
        }
        Ok(ok(names.join(", ")))
    }

    fn cache(&self) -> Finding {
        let hint = "so each run compiles its steps again\nhint: point XDG_CACHE_HOME at a folder of your own";
        let Some(root) = self.repo.cache.root() else {
            bail!("there is none that this repository does not control, {hint}")
        };
        let written = std::fs::create_dir_all(root).and_then(|()| tempfile::tempfile_in(root));
        written
            .map(|_| ok(root.display().to_string()))
            .map_err(|error| failure!("{} cannot be written ({error}), {hint}", root.display()))
    }

    fn commands(&self) -> Finding {
        let project = Project::detect(self.repo, &self.host)?;
        if project.commands.is_empty() {
            return Ok((Health::Off, "none was found\nhint: set `test` under [commands] in tidegate.toml".into()));
        }
        for command in &project.commands {
            let words = shlex::split(&command.shell).unwrap_or_default();
            let program =
                words.iter().find(|word| !word.contains('=')).filter(|it| !it.contains(['$', '(', '`', '/', ';']));
            // Only a shell knows its own built-ins.
            let ask_shell = |name| {
                let shell = Launch::new(Purpose::Foreground, "sh").args(["-c", "command -v \"$0\"", name]);
                shell.env("PATH", self.path()).command().output()
            };
            let is_the_projects_own = |name: &str| {
                let folder = self.repo.home().join(&command.dir);
                languages::all_of(|language| language.program_folders).any(|bin| folder.join(bin).join(name).exists())
            };
            if let Some(program) = program
                .filter(|name| !is_the_projects_own(name))
                .filter(|it| ask_shell(it).is_ok_and(|said| !said.status.success()))
            {
                return Err(failure!("`{}` needs {program}, which is not on PATH", command.shell)
                    .hint("install it, or add its folder to `env.path`"));
            }
        }
        let lines: Vec<&str> = project.commands.iter().map(|command| command.shell.as_str()).collect();
        Ok(ok(format!("{} (from {})", lines.join("; "), project.source)))
    }

    /// Only a test that has passed in a private copy shows that the gates can run tests here.
    fn tests(&self) -> Finding {
        let Ok(head) = self.repo.commit_id("HEAD") else { return Ok((Health::Off, "there is no commit yet".into())) };
        let target = Some(Target::Revision(format!("{head}..{head}")));
        let request = Request {
            target,
            quiet: true,
            ..crate::run::plan::request(self.repo, "sample", crate::model::request::Gate::Run)
        };
        let report = crate::gates::execute(Plan::new(self.repo, request)?, self.host.clone(), Journal::unrecorded())?;
        let outcome = &report.steps.first().context("the pipeline `sample` has no step")?.outcome;
        let reason = outcome.reason.clone().or(report.reason.clone()).unwrap_or_default();
        match outcome.status {
            StepStatus::Passed => Ok(ok(format!(
                "passed in a private copy: {}",
                report.required_output::<Vec<String>>("sample")?.join("; ")
            ))),
            StepStatus::Skipped => Ok((Health::Off, reason)),
            _ => bail!("{reason}"),
        }
    }

    fn path(&self) -> std::ffi::OsString {
        self.config.env.search_path(self.repo.checkout.as_deref())
    }

    fn agent(&self) -> Finding {
        let agents = self.config.agent.all_agents();
        if agents.is_empty() {
            let installed: Vec<String> =
                super::installed_agents().into_iter().map(|agent| agent.name().to_string()).collect();
            let known = if installed.is_empty() {
                "none is installed".into()
            } else {
                format!("you have {}", installed.join(", "))
            };
            return Ok((
                Health::Off,
                format!(
                    "none is configured, so gaps are found and not written\nhint: set `use` under [agent]; {known}"
                ),
            ));
        }
        for agent in &agents {
            let argv = if *agent == AgentName::Acp { &self.config.agent.acp } else { &self.config.agent.command };
            let known = AGENTS.iter().find(|it| it.0 == *agent).map(|it| it.1);
            let Some(program) = known.or(argv.first().map(String::as_str)) else {
                bail!("`agent.{}` is not set", agent.name().to_string())
            };
            let found = which::which_in(program, Some(self.path()), self.repo.home());
            if found.is_err() {
                return Err(failure!("{program} cannot be found, or cannot be run")
                    .hint("install it, or add its folder to `env.path`"));
            }
        }
        Ok(ok(format!(
            "{}; whether it is logged in was not tried",
            agents.into_iter().map(|agent| agent.name().to_string()).collect::<Vec<_>>().join(", ")
        )))
    }

    fn post_commit(&self) -> Finding {
        if !git_hook::check(self.repo)? {
            return not_installed("post-commit");
        }
        if config::is_switched_off(post_commit::SWITCH) {
            return Err(failure!("it does nothing, since {} is 0", post_commit::SWITCH).hint("unset that"));
        }
        let is_trusted = trust::is_trusted(
            &*Store::open(self.repo)?,
            &self.rules,
            &pipeline::load(&self.rules, post_commit::PIPELINE)?,
        )?;
        if !is_trusted {
            return Err(failure!("it only analyses, since the commands or grants have changed")
                .hint("review them, then run `tidegate trust`"));
        }
        Ok(ok("it will fire"))
    }

    fn stop(&self) -> Finding {
        let mut files = Vec::new();
        for host in [AgentCli::Claude, AgentCli::Codex, AgentCli::Gemini] {
            if agent_settings::check(self.repo.checkout()?, host)? {
                files.push(format!(
                    "{}{}",
                    host.file(),
                    if host == AgentCli::Codex { " (once trusted under /hooks)" } else { "" }
                ));
            }
        }
        if files.is_empty() {
            not_installed("stop")
        } else {
            Ok(ok(format!("it will fire, from {}", files.join(", "))))
        }
    }

    fn push(&self) -> Finding {
        if push_remote::check(self.repo)? {
            Ok(ok("`git push tidegate` will start the gate"))
        } else {
            not_installed("push")
        }
    }
}
