//! The `tidegate.toml` that `init` writes.

use super::Project;
use crate::model::agent::AgentName;

pub fn text(project: &Project, installed: &[AgentName], chosen: Option<AgentName>) -> String {
    let mut lines = vec![
        "# Every key is optional. `tidegate doctor` checks this file, and `tidegate schema` describes it.".into(),
        String::new(),
    ];
    lines.push(match () {
        () if project.commands.is_empty() => "# No command was found. These are run to validate a change.".into(),
        () if project.can_be_pinned => format!("# From {}. These are run to validate a change.", project.source),
        () => format!("# These come from {}. A key that is set here replaces the command of its name.", project.source),
    });
    lines.push("[commands]".into());
    let off = if project.can_be_pinned { "" } else { "# " };
    let named = project.commands.iter().filter(|command| !command.name.is_empty() && command.dir.is_empty());
    lines.extend(named.map(|command| format!("{off}{} = {}", command.name, serde_json::json!(command.shell))));
    lines.extend(project.commands.is_empty().then(|| "# test = \"make test\"".into()));

    let name = chosen.or(installed.first().copied()).unwrap_or(AgentName::Claude).name();
    lines.push(
        "\n# An agent writes what is missing. It sends your code to its provider, and may cost money.\n[agent]".into(),
    );
    lines.push(format!("{}use = [\"{name}\"]", if chosen.is_some() { "" } else { "# " }));
    lines.push("# max_cost_per_run = 5.0".into());
    lines.push("\n# What `tidegate task` does without flags.\n[task]\n# validate = true\n# review = true\n".into());
    lines.join("\n")
}
