//! Installing a third party's step, and what it can do once it is in a pipeline.

use crate::support::http::Server;
use crate::support::shop::*;
use crate::support::{Repo, assert_has, test_step};

const DROP: &str = "--- migrations/1.sql\nDROP TABLE orders;";
const CHECK: &str = ".tidegate/pipelines/check.toml";

fn shop_with_steps() -> Repo {
    let shop = shop();
    shop.write_at("tools/sql.wasm", test_step("sql-migrations"));
    shop.write_at("tools/step.wasm", test_step("misbehave"));
    shop
}

fn told_to(id: &str, act: &str, on: &str) -> String {
    format!("[[step]]\nid = '{id}'\nuses = 'tools/step.wasm'\nwith = {{ act = '{act}', on = '{on}' }}\n")
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn adding_keeps_the_pipelines_comments_and_line_ends_and_can_be_repeated() {
    let shop = shop_with_steps();
    let old = "\u{feff}# Ours.\r\nextends = 'check' # all of it\r\n\r\n[[step]]\r\nid = 'bruno'\r\nskip = 'no API'\r\n# The end.\r\n";
    shop.write_at(CHECK, old);
    assert_has(
        &shop.tidegate("plugin add tools/sql.wasm --pipeline check").ok(),
        &["sql-migrations 0.1.0", "sha256", "paths: Globs"],
    );
    let new = shop.read(CHECK);
    assert!(new.starts_with(old) && !new.replace("\r\n", "").contains('\n'), "{new:?}");
    shop.tidegate("plugin add tools/sql.wasm --pipeline check").ok();
    assert_eq!(shop.read(CHECK), new);
    shop.check("chore: tidy", DROP).has("UNSAFE_MIGRATION", "step=sql-migrations");

    shop.write_at(CHECK, new + "with = { path = [] }\r\n");
    shop.tidegate("check").refused(&["no setting `path`", "paths"]);
}

#[test]
fn a_grant_is_shown_and_given_only_when_asked_for() {
    let shop = shop();
    shop.write_at("tools/writer.wasm", include_bytes!("../engine/components/write-docs.wasm"));
    assert_has(&shop.tidegate("plugin add tools/writer.wasm --pipeline mine").ok(), &["asks to", "not been given"]);
    assert!(!shop.read(".tidegate/pipelines/mine.toml").contains("grant"));
    shop.tidegate("plugin add tools/writer.wasm --pipeline mine --grant").ok();
    assert_has(&shop.read(".tidegate/pipelines/mine.toml"), &["agent = true"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_downloaded_step_is_pinned_and_runs_offline() {
    let shop = shop_with_steps();
    let served = shop.root.join("tools/sql.wasm");
    let server = Server::start(move |_| (200, "application/wasm", std::fs::read(&served).unwrap()));
    shop.tidegate(&format!("plugin add {}/sql.wasm --pipeline check", server.url)).ok();
    shop.check("chore: tidy", DROP).one("UNSAFE_MIGRATION");
    assert_has(&shop.tidegate("plugin list").ok(), &[&server.url]);
    assert_eq!(server.seen().len(), 1);

    shop.write_at("tools/sql.wasm", test_step("misbehave"));
    std::fs::remove_dir_all(shop.home.join(".local/share/tidegate")).unwrap();
    shop.tidegate("plugin fetch").refused(&["has changed since it was pinned"]);
    shop.tidegate(&format!("plugin add {}/x", server.url.replace("//", "//me:secret@"))).refused(&["credentials"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn what_is_no_step_of_this_interface_is_refused_and_installs_nothing() {
    let (shop, mut newer) = (shop(), test_step("misbehave"));
    let versions: Vec<usize> = (0..newer.len()).filter(|at| newer[*at..].starts_with(b"@0.1.2")).collect();
    versions.into_iter().for_each(|at| newer[at + 3] = b'7');
    let cases: [(&[u8], &[&str]); 3] = [
        (&newer, &["version 0.7.2", "rebuild it"]),
        (b"\0asm\x0d\x00\x01\x00", &["does not export `describe`"]),
        (b"text", &["not a WebAssembly component"]),
    ];
    for (bytes, message) in cases {
        shop.write_at("step.wasm", bytes);
        shop.tidegate("plugin add step.wasm --pipeline check").refused(message);
        assert!(!shop.has(".tidegate"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_step_reads_earlier_outputs_and_replaces_a_built_in_in_both_pipelines() {
    let shop = shop_with_steps();
    let steps = [told_to("first", "output", "tide"), told_to("test-gap", "repeat-outputs", "")].concat();
    shop.pipeline("check", &format!("extends = 'check'\n{steps}needs = ['first', 'classifier']"));
    shop.check("fix: count quantity", FIX).has("SAID", "step=test-gap message=tide").none("REGRESSION_GAP");
    shop.report("run post-commit").has("SAID", "step=PC01 message=tide").none("REGRESSION_GAP");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_offered_fix_is_checked_and_delivered_but_never_by_check() {
    let shop = shop_with_steps();
    shop.pipeline("check", &format!("extends = 'check'\n{}fix = ['*.txt']", told_to("spelling", "forbid", "right")));
    shop.check("chore: note", "--- notes.txt\nall wrong").has("WRONG", "state=open").delivers(&[]);
    let report = shop.report("run post-commit");
    assert_eq!(shop.delivered(report.has("WRONG", "state=fixed"), "notes.txt"), "all right\n");

    shop.gate("chore: note", "--- deep/notes.txt\nall wrong").has("WRONG", "state=open").delivers(&[]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_agent_fixes_a_finding_within_the_steps_globs() {
    let shop = shop_with_steps();
    shop.agent("[ $attempt = 1 ] && echo still wrong >notes.txt || echo fine >notes.txt; echo x >other.js", "");
    shop.pipeline(
        "mine",
        &format!("on = 'commit'\n{}fix = ['*.txt']\nfix_rounds = 2", told_to("spelling", "forbid", "")),
    );
    shop.commit("chore: note", "--- notes.txt\nall wrong");
    let report = shop.report("run mine");
    assert_eq!(shop.delivered(report.has("WRONG", "state=fixed").delivers(&["notes.txt"]), "notes.txt"), "fine\n");
    assert_has(&shop.prompt("fix", 1), &["WRONG in notes.txt:1"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_cached_result_equals_a_fresh_one_after_any_edits() {
    let shop = shop_with_steps();
    let added_test = cart_test(NEW_CASE);
    let edits = [
        FIX,
        CART,
        DISCOUNT,
        APP,
        DROP,
        &added_test,
        "--- docs/cart.md\n# Basket\n\nCall `applyDiscount`.",
        "--- README.md\n[Totals](docs/cart.md#totals)",
        "--- migrations/1.sql\nSELECT 1;",
        "--- migrations/2.sql\n-- tidegate-ignore UNSAFE_MIGRATION: unused\nTRUNCATE carts;",
        "--- tidegate.toml\n[[waive]]\nkind = 'UNIT_GAP'\npath = 'src/**'\nreason = 'later'",
    ];
    let (mut state, mut cached) = (0x9e37_79b9_u32, 0);
    let mut random = |limit: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as usize % limit
    };
    for round in 0..60 {
        shop.write(edits[random(edits.len())]);
        if random(3) == 0 {
            shop.git("add --all -- :!tools");
            shop.git(&format!("commit --allow-empty -m '{}: edit'", ["fix", "feat", "refactor"][random(3)]));
        }
        let with = ["", "with = { paths = ['**/2.sql'] }"][random(4) / 3];
        let on = ["commit", "worktree"][random(2)];
        shop.pipeline(
            "mine",
            &format!("extends = 'check'\non = '{on}'\n[[step]]\nid = 'sql'\nuses = 'tools/sql.wasm'\n{with}"),
        );
        let warm = shop.report("run mine");
        let _ = std::fs::remove_dir_all(shop.home.join(".cache/tidegate/facts"));
        let fresh = shop.report("run mine");
        assert!(fresh.list("steps").iter().all(|step| step["cached"] != true));
        for key in ["status", "changes", "findings"] {
            assert_eq!(warm.0[key], fresh.0[key], "{key} in round {round}");
        }
        cached += warm.list("steps").iter().filter(|step| step["cached"] == true).count();
    }
    assert!(cached > 20, "only {cached} results came from the cache");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_step_built_for_the_first_version_of_the_interface_still_runs() {
    let (shop, mut older) = (shop(), test_step("sql-migrations"));
    let versions: Vec<usize> = (0..older.len()).filter(|at| older[*at..].starts_with(b"@0.1.2")).collect();
    assert!(!versions.is_empty());
    versions.into_iter().for_each(|at| older[at + 5] = b'0');
    shop.write_at("step.wasm", older);
    shop.tidegate("plugin add step.wasm --pipeline check").ok();
    shop.check("feat: drop", "--- migrations/1.sql\nDROP TABLE a;").is("NEEDS_ATTENTION").ended(
        "sql-migrations",
        "passed",
        "",
    );
}
