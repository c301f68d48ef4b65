//! The native test harness, with a parser for a language in which each word is a mention.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tidegate_sdk::repo::{self, Matching, Status, Tree};
use tidegate_sdk::report::{self, ClassifiedFile, Finding, Priority};
use tidegate_sdk::testing::{Change, Parser, Reported};
use tidegate_sdk::{NoSettings, Outcome, Result, Step, syntax};

/// Runs assertions as the body of a step.
macro_rules! as_a_step {
    ($change:expr, $body:block) => {{
        struct Assertions;

        impl Step for Assertions {
            type Settings = NoSettings;

            fn run(_: NoSettings) -> Result<Outcome> {
                $body
                Ok(Outcome::Passed)
            }
        }

        assert_eq!($change.run::<Assertions>(NoSettings {}).outcome, Some(Ok(Outcome::Passed)));
    }};
}

fn word_parser(files: &BTreeMap<String, String>) -> Parser {
    let files = files.clone();
    Box::new(move |function, arguments| match function {
        "extensions" => json!(["txt"]),
        "outline" => {
            assert_eq!(arguments[1], json!(["Mentions"]));
            let paths = arguments[0].as_array().unwrap();
            paths.iter().map(|path| outline(files.get(path.as_str().unwrap()))).collect()
        }
        "resolve" => {
            assert_eq!(arguments, json!([[["a.txt", "./b"]]]));
            json!([["b.txt"]])
        }
        "query" => {
            assert_eq!(arguments, json!([["a.txt"], "(word)"]));
            json!([{"Err": "no grammar"}])
        }
        "files" => {
            assert_eq!(arguments, json!([["*.txt"]]));
            json!(["listed.txt"])
        }
        "search" => {
            assert_eq!(arguments, json!([["order"], "Part", []]));
            json!([{"path": "found.txt", "vocabulary": 1, "hits": [{"word": 0, "count": 2}]}])
        }
        other => panic!("a parser has no function `{other}`"),
    })
}

fn outline(text: Option<&String>) -> Value {
    let Some(text) = text else { return json!({"Err": "it is absent"}) };
    let mentions: Value = text.split(' ').map(|word| json!({"name": word, "lines": [1]})).collect();
    json!({"Ok": {
        "language": "words", "partial": false, "code_hash": u64::MAX, "loose_hash": 0, "test_sections": [],
        "symbols": [], "imports": [], "calls": [], "literals": [], "tests": [], "mentions": mentions,
    }})
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

#[test]
fn each_tree_is_parsed_from_its_own_files() {
    let change = Change::default().before("a.txt", "old other").after("a.txt", "new other").with_parser(word_parser);
    as_a_step!(change, {
        for (tree, expected) in [(Tree::Base, "old"), (Tree::Head, "new"), (Tree::Draft, "new")] {
            let found = syntax::find_mentions(tree, &strings(&["a.txt", "gone.txt"]), &strings(&["old", "new"]));
            assert_eq!(found, [vec![syntax::Mention { name: expected.into(), lines: vec![1] }], vec![]]);
        }
    });
}

#[test]
fn the_parser_gets_each_calls_arguments_and_gives_its_result() {
    as_a_step!(Change::default().with_parser(word_parser), {
        assert_eq!(syntax::extensions(), ["txt"]);
        assert_eq!(syntax::resolve(Tree::Head, &[("a.txt".into(), "./b".into())]), [["b.txt"]]);
        assert_eq!(syntax::query(Tree::Head, &strings(&["a.txt"]), "(word)"), [Err("no grammar".into())]);
        assert_eq!(repo::files(Tree::Head, &strings(&["*.txt"])), ["listed.txt"]);
        assert_eq!(repo::search(Tree::Head, &strings(&["order"]), Matching::Part, &[])[0].path, "found.txt");
    });
}

#[test]
#[should_panic(expected = "its test needs `Change::with_parser`")]
fn parsing_without_a_parser_fails_the_test() {
    as_a_step!(Change::default(), {
        syntax::extensions();
    });
}

#[test]
fn files_are_listed_and_searched_without_a_parser() {
    let change = Change::default().before("a.txt", "listOrders order").before("b/c.txt", "order");
    as_a_step!(change, {
        assert_eq!(repo::files(Tree::Head, &strings(&["*.txt"])), ["a.txt"]);
        for (matching, count) in [(Matching::Exact, 1), (Matching::Part, 2)] {
            assert_eq!(repo::search(Tree::Head, &strings(&["order"]), matching, &[])[0].hits[0].count, count);
        }
    });
}

#[test]
fn each_changed_file_is_listed_once_with_its_status() {
    let change = Change::default().before("edited", "1\n").before("gone", "").before("old", "1\n").before("same", "");
    let change = change.after("added", "").after("edited", "2\n").delete("gone").rename("old", "moved");
    as_a_step!(change, {
        let files = repo::changed_files();
        let listed: Vec<_> = files.iter().map(|file| (file.base_path(), file.status, file.hunks.len())).collect();
        let expected = [
            ("added", Status::Added, 0),
            ("edited", Status::Modified, 1),
            ("gone", Status::Deleted, 0),
            ("old", Status::Renamed, 0),
        ];
        assert_eq!(listed, expected);
    });
}

#[test]
fn a_step_sees_what_an_earlier_one_reported() {
    let classified = |path: &str| ClassifiedFile {
        path: path.into(),
        old_path: None,
        change_type: "BUGFIX".into(),
        confidence: 90,
        reason: String::new(),
        not_analysed: None,
        symbols: Vec::new(),
    };
    let earlier = Reported {
        findings: vec![Finding::new("GAP", Priority::Low, "b", ""), Finding::new("GAP", Priority::High, "a", "")],
        classified: vec![classified("b"), classified("a")],
        outputs: BTreeMap::from([("count".into(), "2".into())]),
        ..Reported::default()
    };
    as_a_step!(Change::default().following(&earlier), {
        assert_eq!(report::open_findings(&["GAP"])[0].finding.path, "a");
        assert_eq!(report::classified_files()[0].path, "a");
        assert_eq!(report::outputs::<u32>("count")?, [2]);
    });
}
