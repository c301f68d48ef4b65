//! The commands that a shell line comes to, once the scripts that it calls are written out.

use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use super::shell::{self, Joint, Word};
use super::{Commands, Invocation};

/// Scripts can call each other in a circle.
const MAX_DEPTH: usize = 8;
/// These change the shell for the commands after them.
const SETTING_COMMANDS: &[&str] = &["cd", "export", ".", "source", "set", "unset"];

pub struct Expansion {
    pub invocations: Vec<Invocation>,
    /// Only `&&` joins them, so running them one by one does the same as the line.
    pub is_chain: bool,
}

/// What a line runs, following `cd` and calls of a package's scripts. What a pipe feeds is left out.
pub fn expand(languages: &[&dyn Commands], tree: Tree, dir: &str, line: &str) -> Expansion {
    let mut expander = Expander { languages, tree, found: Expansion { invocations: Vec::new(), is_chain: true } };
    expander.add_line(Invocation::whole(dir, ""), line);
    expander.found
}

struct Expander<'a> {
    languages: &'a [&'a dyn Commands],
    tree: Tree,
    found: Expansion,
}

impl Expander<'_> {
    /// `context` has the folder, settings and scripts that the line starts with.
    fn add_line(&mut self, mut context: Invocation, line: &str) {
        let Some(parts) = shell::split(line) else {
            self.found.invocations.push(Invocation { words: vec![Word::written(line)], ..context });
            return;
        };
        for part in parts {
            if part.joint != Joint::And {
                self.found.is_chain = false;
            }
            if part.joint == Joint::Pipe {
                continue;
            }
            if let Some(dir) = folder_entered(&context.dir, &part.words) {
                context.dir = dir;
            } else if SETTING_COMMANDS.contains(&part.words[0].text.as_str()) || part.only_assigns() {
                context.settings.push(shell::join(&part.words));
            } else {
                self.add_command(Invocation { words: part.words, ..context.clone() });
            }
        }
    }

    fn add_command(&mut self, mut command: Invocation) {
        if command.scripts.len() < MAX_DEPTH
            && let Some(call) = self.languages.iter().find_map(|language| language.called_scripts(self.tree, &command))
        {
            command.settings.extend(call.settings);
            for script in call.scripts {
                let mut context = command.clone();
                context.scripts.push(script.name);
                self.add_line(context, &script.line);
            }
        } else {
            self.found.invocations.push(command);
        }
    }
}

/// Where a `cd` leads, if that is plainly a folder of the repository.
fn folder_entered(from: &str, words: &[Word]) -> Option<String> {
    let [command, target] = words else { return None };
    if command.text != "cd" || target.text.starts_with(['/', '$', '~']) {
        return None;
    }
    paths::resolve(from, &target.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_carries_the_folder_and_settings_before_it() {
        for (line, commands, is_chain) in [
            ("cd web && A=1 && run x", "web: A=1 && run x", true),
            ("cd ../out && run", ": cd ../out && run", true),
            ("one | tail; two", ": one, : two", false),
            ("if a; then b; fi", ": if a; then b; fi", true),
        ] {
            let expansion = expand(&[], Tree::Head, "", line);
            let show = |command: &Invocation| format!("{}: {}", command.dir, command.line());
            assert_eq!(expansion.invocations.iter().map(show).collect::<Vec<_>>().join(", "), commands);
            assert_eq!(expansion.is_chain, is_chain, "{line}");
        }
    }
}
