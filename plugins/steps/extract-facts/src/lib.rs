//! Extracts from the source the facts that missing docs need, before anything is written.

use std::collections::BTreeMap;

use tidegate_analysis::change::{self, Change, File, full_name};
use tidegate_analysis::kinds::DOC_GAPS;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::plan::code;
use tidegate_analysis::roles;
use tidegate_analysis::usage::{self, Target};
use tidegate_outputs::FACTS;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, ChangedSymbol, Finding, Priority, State, SymbolChange};
use tidegate_sdk::syntax::{self, Part};
use tidegate_sdk::{NoSettings, Outcome, Result, Step};
use tidegate_text::{paths, words};

const MAX_SOURCE_LINES: u32 = 80;

struct ExtractFacts;

impl Step for ExtractFacts {
    type Settings = NoSettings;

    fn run(_: NoSettings) -> Result<Outcome> {
        let mut gaps = report::open_findings(&DOC_GAPS);
        gaps.retain(|gap| gap.finding.priority != Priority::Low);
        if gaps.is_empty() {
            return Ok(Outcome::Skipped("no doc is missing".into()));
        }
        let (change, mut modules) = (Change::load()?, Modules::new(Tree::Head));
        let (mut topics, mut by_gap): (BTreeMap<String, Vec<String>>, BTreeMap<String, String>) = Default::default();
        for gap in &gaps {
            let Some((topic, facts)) = facts_for(&change, &gap.finding, &mut modules) else {
                report::settle(
                    &gap.id,
                    State::Deferred,
                    &["Not written: the source holds no facts to write it from.".into()],
                );
                continue;
            };
            topics.entry(words::kebab(paths::module_name(topic))).or_default().push(facts.clone());
            by_gap.insert(gap.id.clone(), facts);
        }
        for (topic, facts) in topics {
            let topic = if topic.is_empty() { "change" } else { &topic };
            report::artifact(
                &format!("extractions/{topic}.md"),
                &format!("# Facts on {topic}\n\n{}", words::distinct(facts).join("\n")),
            );
        }
        FACTS.give(&by_gap)?;
        Ok(Outcome::Passed)
    }
}

/// The file that the facts are about, and the facts.
fn facts_for<'a>(change: &'a Change, gap: &'a Finding, modules: &mut Modules) -> Option<(&'a str, String)> {
    let named = |symbol: &&ChangedSymbol| {
        gap.symbol.as_deref().is_some_and(|name| full_name(symbol) == name || change::former_name(symbol) == Some(name))
    };
    if let Some((file, symbol)) =
        change.files.iter().find_map(|file| Some((file, file.class.symbols.iter().find(named)?)))
    {
        return Some((file.path(), symbol_facts(file, symbol, modules)));
    }
    // A link needs only to know what there is to link to.
    let fates = change.files.iter().filter_map(|file| match &file.diff.old_path {
        Some(old) => Some(format!("- {} moved to {}.\n", code(old), code(file.path()))),
        None => file.is_deleted().then(|| format!("- {} was deleted.\n", code(file.path()))),
    });
    let pages = repo::files(Tree::Head, &roles::markdown_globs()).into_iter().filter(|page| roles::is_living_doc(page));
    let pages: Vec<String> = pages.take(100).map(|page| code(&page)).collect();
    let is_about_links = gap.kind == tidegate_analysis::kinds::BROKEN_LINK;
    let facts = format!(
        "## {}\n\n{}\n\n{}- The pages are {}.\n",
        gap.path,
        gap.message,
        fates.take(50).collect::<String>(),
        pages.join(", ")
    );
    (is_about_links || change.sources().next().is_some()).then_some((&gap.path, facts))
}

fn symbol_facts(file: &File, symbol: &ChangedSymbol, modules: &mut Modules) -> String {
    let mut facts = vec![format!("## {} {}\n", symbol.kind, code(&full_name(symbol)))];
    if symbol.change == SymbolChange::Removed {
        return format!("{}\n- It was removed from {}.\n", facts[0], code(file.path()));
    }
    facts.push(format!(
        "- Declared at {} as {}.",
        code(&format!("{}:{}", file.path(), symbol.line)),
        code(&symbol.signature)
    ));
    facts.extend(symbol.old_name.iter().map(|old| format!("- It was called {}.", code(old))));
    facts.extend(
        symbol
            .old_signature
            .iter()
            .filter(|old| **old != symbol.signature)
            .map(|old| format!("- It was {}.", code(old))),
    );
    facts.extend(
        symbol.parameters.iter().map(|it| {
            format!("- Parameter {}: {}.", code(&it.name), if it.optional { "optional" } else { "required" })
        }),
    );
    let declared = syntax::outline_of(Tree::Head, file.path(), &[Part::Symbols])
        .and_then(|it| it.symbols.into_iter().find(|it| it.name == symbol.name && it.parent == symbol.parent));
    facts.extend(
        declared.filter(|it| !it.doc.is_empty()).map(|it| format!("- Its comment: {}", it.doc.replace('\n', " "))),
    );

    let uses =
        usage::direct_uses(modules, &[Target::new(file.path(), &symbol.name, &symbol.kind, symbol.parent.as_ref())])
            .concat();
    for found in uses.iter().take(3) {
        let line = words::quote_line(&repo::text(Tree::Head, &found.path).unwrap_or_default(), found.lines[0]);
        facts.push(format!("- Used at {}: {}", code(&format!("{}:{}", found.path, found.lines[0])), code(&line)));
    }
    let source = words::lines(
        &repo::text(Tree::Head, file.path()).unwrap_or_default(),
        symbol.line,
        symbol.end_line.min(symbol.line + MAX_SOURCE_LINES),
    );
    facts.push(format!(
        "\nIts source:\n\n{}",
        source.lines().map(|line| format!("    {line:.300}\n")).collect::<String>()
    ));
    facts.join("\n")
}

tidegate_sdk::export_step!(ExtractFacts);
