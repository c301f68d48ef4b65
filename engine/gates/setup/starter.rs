//! The `tidegate.toml` that `init` writes.

use super::Project;
use crate::model::agent::AgentName;

pub fn text(project: &Project, installed: &[AgentName], chosen: Option<AgentName>) -> String {
    let commands = commands_table(project);
    let agent = chosen.or(installed.first().copied()).unwrap_or(AgentName::Claude).name();
    let comment_mark = if chosen.is_some() { "" } else { "# " };
    format!(
        "\
# Every key is optional. `tidegate doctor` checks this file, and `tidegate schema` describes it.

{commands}

# An agent writes what is missing. It sends your code to its provider, and may cost money.
[agent]
{comment_mark}use = [\"{agent}\"]
# max_cost_per_run = 5.0

# What `tidegate task` does without flags.
[task]
# validate = true
# review = true
"
    )
}

fn commands_table(project: &Project) -> String {
    if project.commands.is_empty() {
        return "# No command was found. These are run to validate a change.\n[commands]\n# test = \"make test\""
            .into();
    }
    let source = &project.source;
    let heading = if project.can_be_pinned {
        format!("# From {source}. These are run to validate a change.")
    } else {
        format!("# These come from {source}. A key that is set here replaces the command of its name.")
    };
    let comment_mark = if project.can_be_pinned { "" } else { "# " };
    let mut lines = vec![heading, "[commands]".into()];
    for command in &project.commands {
        if !command.name.is_empty() && command.dir.is_empty() {
            lines.push(format!("{comment_mark}{} = {}", command.name, serde_json::json!(command.shell)));
        }
    }
    lines.join("\n")
}
