//! What works here, and how to mend what does not.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;

use super::{AGENTS, Project};
use crate::branch::commit;
use crate::config::{self, AgentName, Config};
use crate::git::Repo;
use crate::git::subject::Target;
use crate::hooks::agent_settings::{self, Host};
use crate::hooks::{git_hook, post_commit, push_remote, trust};
use crate::rules::Rules;
use crate::run::Run;
use crate::run::journal::Journal;
use crate::run::outcome::StepStatus;
use crate::run::plan::{Plan, Request};
use crate::sandbox::{Sandbox, inspect};
use crate::store::Store;
use crate::{agent, pipeline};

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
    sandbox: Arc<Sandbox>,
}

pub fn examine(repo: &Arc<Repo>, sandbox: Arc<Sandbox>) -> Result<Vec<Verdict>> {
    let rules = Rules::local(repo)?;
    let loaded = Config::load(&rules);
    let read = loaded.as_ref().map(|_| ok("it is valid")).map_err(|error| anyhow!("{error:#}"));
    let patient = Patient { repo, rules, config: loaded.unwrap_or_default(), sandbox };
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
        let (health, message) = found.unwrap_or_else(|error| (Health::Broken, format!("{error:#}")));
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
        ensure!(is_recent, "{said} is too old for `task`, `push` and `apply`\nhint: install {major}.{minor} or later");
        commit::check_identity(self.repo).map(|()| ok(said))
    }

    fn pipelines(&self) -> Finding {
        let names = pipeline::names(&self.rules)?;
        for name in &names {
            for step in pipeline::load(&self.rules, name)?.steps {
                step.written.iter().try_for_each(|written| inspect::check(&self.sandbox, &step, written))?;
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
            .map_err(|error| anyhow!("{} cannot be written ({error}), {hint}", root.display()))
    }

    fn commands(&self) -> Finding {
        let project = Project::detect(self.repo, &self.sandbox)?;
        if project.commands.is_empty() {
            return Ok((Health::Off, "none was found\nhint: set `test` under [commands] in tidegate.toml".into()));
        }
        for command in &project.commands {
            let words = shlex::split(&command.shell).unwrap_or_default();
            let program =
                words.iter().find(|word| !word.contains('=')).filter(|it| !it.contains(['$', '(', '`', '/', ';']));
            #[expect(clippy::disallowed_methods, reason = "only a shell knows its own built-ins")]
            let ask_shell = |name| {
                std::process::Command::new("sh")
                    .args(["-c", "command -v \"$0\"", name])
                    .env("PATH", self.path())
                    .output()
            };
            let is_the_projects_own = |name: &str| {
                let folder = self.repo.home().join(&command.dir);
                ["node_modules/.bin", ".venv/bin", "venv/bin"].iter().any(|bin| folder.join(bin).join(name).exists())
            };
            if let Some(program) = program
                .filter(|name| !is_the_projects_own(name))
                .filter(|it| ask_shell(it).is_ok_and(|said| !said.status.success()))
            {
                bail!(
                    "`{}` needs {program}, which is not on PATH\nhint: install it, or add its folder to `env.path`",
                    command.shell
                );
            }
        }
        let lines: Vec<&str> = project.commands.iter().map(|command| command.shell.as_str()).collect();
        Ok(ok(format!("{} (from {})", lines.join("; "), project.source)))
    }

    /// Only a test that has passed in a private copy shows that the gates can run tests here.
    fn tests(&self) -> Finding {
        let Ok(head) = self.repo.commit_id("HEAD") else { return Ok((Health::Off, "there is no commit yet".into())) };
        let target = Some(Target::Revision(format!("{head}..{head}")));
        let request = Request { target, quiet: true, ..Request::new(self.repo, "sample") };
        let report = Run::new(Plan::new(self.repo, request)?, self.sandbox.clone(), Journal::unrecorded()).execute()?;
        let outcome = &report.steps.first().context("the pipeline `sample` has no step")?.outcome;
        let reason = outcome.reason.clone().or(report.reason.clone()).unwrap_or_default();
        match outcome.status {
            StepStatus::Passed => Ok(ok(format!(
                "passed in a private copy: {}",
                report.required_output::<Vec<String>>("sample")?.join("; ")
            ))),
            StepStatus::Skipped => Ok((Health::Off, reason)),
            _ => bail!(reason),
        }
    }

    fn path(&self) -> std::ffi::OsString {
        self.config.env.search_path(self.repo.checkout.as_deref())
    }

    fn agent(&self) -> Finding {
        let agents = agent::all_configured(&self.config.agent);
        if agents.is_empty() {
            let installed: Vec<String> = super::installed_agents().into_iter().map(agent::name).collect();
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
                bail!("`agent.{}` is not set", agent::name(*agent))
            };
            let found = which::which_in(program, Some(self.path()), self.repo.home());
            ensure!(
                found.is_ok(),
                "{program} cannot be found, or cannot be run\nhint: install it, or add its folder to `env.path`"
            );
        }
        Ok(ok(format!(
            "{}; whether it is logged in was not tried",
            agents.into_iter().map(agent::name).collect::<Vec<_>>().join(", ")
        )))
    }

    fn post_commit(&self) -> Finding {
        if !git_hook::check(self.repo)? {
            return not_installed("post-commit");
        }
        ensure!(
            !config::is_switched_off(post_commit::SWITCH),
            "it does nothing, since {} is 0\nhint: unset that",
            post_commit::SWITCH
        );
        let is_trusted = trust::is_trusted(
            &*Store::open(self.repo)?,
            &self.rules,
            &pipeline::load(&self.rules, post_commit::PIPELINE)?,
        )?;
        ensure!(
            is_trusted,
            "it only analyses, since the commands or grants have changed\nhint: review them, then run `tidegate trust`"
        );
        Ok(ok("it will fire"))
    }

    fn stop(&self) -> Finding {
        let mut files = Vec::new();
        for host in [Host::Claude, Host::Codex, Host::Gemini] {
            if agent_settings::check(self.repo.checkout()?, host)? {
                files.push(format!(
                    "{}{}",
                    host.file(),
                    if host == Host::Codex { " (once trusted under /hooks)" } else { "" }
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
