//! The "Validation Commands" section of AGENTS.md, as people type it.

use tidegate_runners::shell;

const TITLE: &str = "validation commands";

pub struct Listed {
    /// What stands before its colon. Empty if nothing does.
    pub label: String,
    pub command: String,
    /// Counts the code blocks and headings before it.
    block: usize,
}

/// In the order listed.
pub fn commands(text: &str) -> Vec<Listed> {
    let (mut found, mut section_level, mut in_fence) = (Vec::new(), None, false);
    let mut lines = text.lines().flat_map(|line| line.split('\r')).peekable();
    let (mut block, mut in_list) = (0, false);
    while let Some(written) = lines.next() {
        let line = written.trim();
        let level = line.len() - line.trim_start_matches('#').len();
        let is_indented = written.starts_with("    ") || written.starts_with('\t');
        in_list &= line.is_empty() || written.starts_with(char::is_whitespace);
        if is_fence(line) {
            in_fence = !in_fence;
            block += 1;
        } else if in_fence || is_indented && !in_list && section_level.is_some() {
            let bare = || vec![Listed { label: String::new(), command: line.trim_start_matches("$ ").into(), block }];
            for mut listed in without_bullet(line).map_or_else(bare, |item| read_item(item, block)) {
                while level == 0 && is_unfinished(&listed.command) {
                    let Some(more) = lines.next_if(|next| !is_fence(next.trim())) else { break };
                    listed.command += &format!("\n{}", more.trim());
                }
                found.extend((section_level.is_some() && level == 0).then_some(listed));
            }
        } else if line.starts_with("<!--") {
            [line].into_iter().chain(&mut lines).find(|line| line.contains("-->"));
        } else if is_title(line) {
            section_level = Some(if level == 0 { usize::MAX } else { level });
        } else if level > 0 {
            block += 1;
            section_level = section_level.filter(|section| level > *section);
        } else if section_level.is_none() {
            continue;
        } else if let Some(item) = without_bullet(line) {
            in_list = true;
            let mut item = item.to_string();
            // Only an item that lacks its command goes on, since what follows a whole one is a remark.
            while item.ends_with(':') || item.ends_with(":**") || item.matches('`').count() % 2 == 1 {
                let Some(more) = lines.next_if(|next| continues_an_item(next)) else { break };
                item += &format!(" {}", more.trim());
            }
            found.extend(read_item(&item, block));
        } else if let Some(row) = line.strip_prefix('|') {
            let command = row.split('`').nth(1).unwrap_or_default().replace("\\|", "|");
            found.push(Listed { label: row.split('|').next().unwrap_or_default().trim().into(), command, block });
        }
    }
    found.retain(|listed| !listed.command.is_empty());
    carry_settings(found)
}

/// Each command has a shell of its own, so a line that only changes the folder or a variable goes before the later ones.
fn carry_settings(all: Vec<Listed>) -> Vec<Listed> {
    let (mut commands, mut settings) = (Vec::new(), String::new());
    let mut block = None;
    for listed in all {
        if block.replace(listed.block) != Some(listed.block) {
            settings.clear();
        }
        let is_setting = |part: &shell::Part| {
            ["cd", "pushd", "popd", "export", "source", "."].contains(&part.words[0].text.as_str())
                || part.words.iter().all(shell::Word::is_assignment)
        };
        match shell::split(&listed.command) {
            Some(parts) if parts.iter().all(is_setting) => {
                for part in parts {
                    let line = shell::join(&part.words);
                    // sh has none of these three.
                    settings += &match line.split_once(' ') {
                        Some(("source", file)) => format!(". {file}"),
                        Some(("pushd", folder)) => format!("cd {folder}"),
                        None if line == "popd" => "cd \"$OLDPWD\"".into(),
                        _ => line,
                    };
                    settings += " && ";
                }
            }
            Some(parts) if settings.is_empty() || parts.iter().all(|part| part.joint != shell::Joint::Other) => {
                commands.push(Listed { command: format!("{settings}{}", listed.command), ..listed });
            }
            _ if settings.is_empty() => commands.push(listed),
            _ => commands.push(Listed { command: format!("{settings}{{ {}\n}}", listed.command), ..listed }),
        }
    }
    commands
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

fn continues_an_item(written: &str) -> bool {
    let line = written.trim();
    written.starts_with(char::is_whitespace) && !line.is_empty() && !is_fence(line) && without_bullet(line).is_none()
}

/// Whether the shell would read on: after an operator, or inside a loop or a condition.
fn is_unfinished(command: &str) -> bool {
    let mut depth = 0;
    for statement in command.split(['\n', ';']) {
        match statement.split_whitespace().find(|word| !["do", "then", "else"].contains(word)) {
            Some("for" | "while" | "until" | "if" | "case") => depth += 1,
            Some("done" | "fi" | "esac") => depth -= 1,
            _ => {}
        }
    }
    depth > 0 || ["\\", "&&", "|"].iter().any(|end| command.ends_with(end))
}

fn is_title(line: &str) -> bool {
    let words: Vec<_> = line.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let words = words.join(" ").to_lowercase();
    words == TITLE || line.starts_with('#') && words.starts_with(TITLE)
}

fn without_bullet(line: &str) -> Option<&str> {
    let (bullet, item) = line.split_once(char::is_whitespace)?;
    let is_number = bullet.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
    (is_number || ["-", "*", "+", "•"].contains(&bullet))
        .then(|| item.trim().trim_start_matches("[ ] ").trim_start_matches("[x] "))
}

/// Reads `name: command`, where either may be in backticks, or a command alone. "And" or "then" may join several.
fn read_item(item: &str, block: usize) -> Vec<Listed> {
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || " \u{a0}-_/:*`()".contains(c));
    let colon = item.match_indices(':').map(|it| it.0).find(|at| {
        let after = &item[at + 1..];
        after.is_empty() || after.starts_with(|c: char| c.is_whitespace() || "*`".contains(c))
    });
    let named = colon.filter(|at| is_name(&item[..*at]) && item[..*at].matches('`').count().is_multiple_of(2));
    let rest = named.map_or(item, |at| item[at + 1..].trim_start_matches('*'));
    let command = rest.split('`').nth(1).or(item.split('`').nth(1)).unwrap_or(rest).trim();
    let mut commands = vec![command];
    let pieces: Vec<&str> = rest.split('`').skip(2).collect();
    for [joint, next] in pieces.as_chunks().0 {
        if !joint.split([' ', ',']).all(|word| ["", "and", "then", "&&"].contains(&word)) {
            break;
        }
        commands.push(next.trim());
    }
    let label = &item[..named.unwrap_or(0)];
    commands.into_iter().map(|command| Listed { label: label.into(), command: command.into(), block }).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    fn commands(text: &str) -> Vec<String> {
        super::commands(text).into_iter().map(|listed| listed.command).collect()
    }

    proptest! {
        #[test]
        fn no_text_panics(text in "(#{1,3} Validation Commands\n|```\n|<!--|-->|[-*•] |[:`*\\\\\n ]|\\PC){0,60}") {
            prop_assert!(commands(&text).iter().all(|command| !command.is_empty()));
        }

        #[test]
        fn listed_commands_come_back(listed in prop::collection::vec("x[a-z]{1,8}( [a-z&|=./:-]{1,8}){0,3}", 1..6)) {
            let items: String = listed.iter().map(|command| format!("- check: `{command}`\n")).collect();
            prop_assert_eq!(commands(&format!("## Validation Commands\n\n{items}\n## Other\n- no: way\n")), listed);
        }
    }

    #[test]
    fn each_way_of_listing_a_command_gives_the_command() {
        for item in [
            "- test: npm run test:unit",
            "* **Unit tests:** `npm run test:unit` (slow)",
            "1. `test`: `npm run test:unit`",
            "-\ttest:unit :   npm run test:unit",
            "- `npm run test:unit`: runs the tests",
            "- npm run test:unit",
            "- test:\n  `npm run test:unit`",
            "- test: `npm run\n  test:unit`\n\n    It takes a while.",
            "- test: `npm run test:unit`, from `web`",
            "| Check | Command |\n|---|---|\n| test | `npm run test:unit` |",
            "\n    npm run test:unit",
            "#### Tests\n```sh\n# all of them\nnpm run test:unit\n```",
        ] {
            let text = format!(
                "- a: no\n## VALIDATION  commands:\nRun these.\n<!--\n- old: no\n-->\n{item}\n## Next\n- b: no"
            );
            assert_eq!(commands(&text), ["npm run test:unit"], "{item}");
        }
    }

    #[test]
    fn a_folder_or_a_variable_holds_for_the_rest_of_its_block() {
        let text = "## Validation Commands\n```\ncd api # go there\nexport A=1\none\ntwo || x\n```\n```\ncd web && three\nfour\n```";
        let carried = "cd api && export A=1 && ";
        assert_eq!(
            commands(text),
            [&format!("{carried}one"), &format!("{carried}{{ two || x\n}}"), "cd web && three", "four"]
        );
    }

    #[test]
    fn an_item_may_have_several_commands_and_a_command_several_lines() {
        let text =
            "## Validation Commands\n- all: `a`, `b` and then `c`\n```\nfor f in d; do\n  e &&\n  f\ndone\ng\n```";
        assert_eq!(commands(text), ["a", "b", "c", "for f in d; do\ne &&\nf\ndone", "g"]);
    }

    #[test]
    fn any_line_end_gives_the_same_commands() {
        for end in ["\n", "\r\n", "\r"] {
            let text = ["## Validation Commands", "- lint: a", "```", "b \\", "  --c", "```"].join(end);
            assert_eq!(commands(&text), ["a", "b \\\n--c"], "{end:?}");
        }
    }
}
