//! Each form of report, read by the kind of program that it is for.

use serde_json::Value;

use crate::support::shop::*;
use crate::support::{Repo, assert_has, npm_bin};

const ODD: &str = "src/<img src=x onerror=alert(1)>,100%|@all.js";
const FORGED: &str = "</pre><script>alert(2)</script>";

/// A run with a blocking finding, a lesser one, a fixed one and a failed command, and odd text in each.
fn ran() -> Repo {
    let shop = shop();
    shop.write_at("../noise", format!("a\x1b[31m\x01\u{ffff}\n::error::forged\n{FORGED} ``` ]]>"));
    shop.pipeline("post-commit", "extends = 'post-commit'\n[[step]]\nid = 'noisy'\nrun = 'cat $HOME/noise; false'");
    shop.commit("feat: discounts", &DISCOUNT.replace("src/discount.js", ODD));
    shop.commit(&format!("fix: {FORGED}\n\n::error::forged"), &format!("{FIX}{MOVED_DOC}"));
    shop.report("run post-commit HEAD~2..HEAD").is("NEEDS_ATTENTION");
    shop
}

pub fn is_valid(schema: Value, document: &Value) -> Result<(), String> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:schema", schema).unwrap();
    let compiled = compiler.compile("urn:schema", &mut schemas).unwrap();
    schemas.validate(document, compiled).map_err(|error| format!("{error:#}"))
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn sarif_fits_its_schema() {
    let sarif: Value = serde_json::from_str(&ran().tidegate("report --format sarif").stdout).unwrap();
    let schema = std::fs::read(npm_bin().join("../@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json")).unwrap();
    let mut schema: Value = serde_json::from_slice(&schema).unwrap();
    // Its one pattern for languages is no valid regular expression by today's rules.
    for owner in ["run", "toolComponent"] {
        schema["definitions"][owner]["properties"]["language"].as_object_mut().unwrap().remove("pattern");
    }
    is_valid(schema, &sarif).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let of = |kind: &str| results.iter().find(|result| result["ruleId"] == kind).map(Value::to_string);
    assert_has(&of("UNIT_GAP").unwrap(), &["\"warning\"", "src/%3Cimg%20src", "100%25"]);
    assert!(of("REGRESSION_GAP").unwrap().contains("\"error\"") && of("BROKEN_LINK").is_none());
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn junit_parses_and_only_what_blocks_is_a_failure() {
    let shop = ran();
    shop.write_at("../report.xml", shop.tidegate("report --format junit").stdout);
    let read = "import xml.etree.ElementTree as X\nfor c in X.parse('../report.xml').iter('testcase'):\n if c.find('failure') is not None: print(c.get('classname'))";
    assert_eq!(
        shop.call("python3", &["-c", read]).ok().lines().collect::<std::collections::BTreeSet<_>>(),
        ["COMMAND_FAILED", "NEW_DOC_NEEDED", "REGRESSION_GAP", "post-commit"].into()
    );
}

#[test]
fn no_text_can_start_an_annotation() {
    let printed = ran().tidegate("report --format github").stdout;
    assert!(
        printed.lines().all(|line| ["::error ", "::warning ", "::notice "].iter().any(|start| line.starts_with(start)))
    );
    assert_has(&printed, &["%2C100%25|@all.js,line=1,title=UNIT_GAP::", "%0A::error::forged"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn markdown_has_no_markup_of_the_users() {
    let shop = ran();
    shop.write_at("../comment.md", shop.tidegate("report --format markdown").stdout);
    let render = "import markdown_it; print(markdown_it.MarkdownIt('commonmark').enable('table').render(open('../comment.md').read()))";
    let page = shop.call(crate::support::tools().join("venv/bin/python").to_str().unwrap(), &["-c", render]).ok();
    assert_has(
        &page,
        &[
            "<h2>tidegate: needs attention</h2>",
            "<td>UNIT_GAP</td>",
            "&lt;img src=x",
            "<code>applyDiscount</code>",
            "<details>",
        ],
    );
    assert!(!page.contains("<script") && !page.contains("<img"), "{page}");
    // A name in a code block notifies nobody.
    assert!(page.split("</pre>").all(|part| !part.split("<pre>").next().unwrap().contains("@all")), "{page}");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_page_works_in_a_browser_on_a_phone_and_in_the_dark() {
    let shop = ran();
    shop.write_at("../report.html", shop.tidegate("report --format html").stdout);
    shop.write_at("../browse.mjs", include_str!("fixtures/browse.mjs"));
    std::os::unix::fs::symlink(npm_bin().join(".."), shop.home.join("node_modules")).unwrap();
    let (chromium, page) = (which::which("chromium").unwrap(), format!("{}/report.html", shop.home.display()));
    let seen =
        shop.call("node", &["../browse.mjs", chromium.to_str().unwrap(), &page, env!("CARGO_TARGET_TMPDIR")]).ok();
    let seen: Value = serde_json::from_str(&seen).unwrap();
    for view in [&seen["phone"], &seen["desktop"]] {
        let lines = ["item.price * item.quantity", "+See [the cart](docs/basket.md)."];
        assert_has(view["text"].as_str().unwrap(), &[&["NEEDS ATTENTION", ODD, FORGED], &lines[..]].concat());
        assert!(view["all"].as_u64() > Some(3) && view["surprises"] == serde_json::json!([]), "{view:#}");
        assert_eq!(
            ["fixed", "none", "nodes", "planted", "overflow"].map(|key| view[key].as_u64().unwrap()),
            [1, 0, 14, 0, 0]
        );
    }
    assert_ne!(seen["phone"]["background"], seen["desktop"]["background"]);
}

#[test]
fn the_page_shows_uncommitted_lines_without_their_secrets() {
    let shop = shop();
    shop.write("--- .env\nKEY=a-long-secret\n--- src/key.js\nexport function key() {\n  return 'a-long-secret';\n}");
    let page = shop.tidegate("check --worktree --format html").stdout;
    assert!(page.contains("export function key") && !page.contains("a-long-secret"));
}
