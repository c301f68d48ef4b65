//! Repositories as people keep them.

use std::os::unix::ffi::OsStrExt;

use crate::support::shop::*;
use crate::support::{Repo, assert_has};

#[test]
fn commit_index_and_working_tree_are_told_apart_and_left_alone() {
    let shop = shop();
    shop.commit("fix: count quantity", FIX);
    shop.write(&format!("{DISCOUNT}--- docs/new.md\n# New\n--- .gitignore\n*.log\n--- a.log\nx"));
    shop.git("add src/discount.js");
    let (before, objects) = (shop.state(), shop.git("count-objects"));
    assert_eq!(shop.at("docs").report("check").paths(), ["src/cart.js"]);
    assert_eq!(shop.report("check --staged").paths(), ["src/discount.js"]);
    assert_eq!(shop.report("check --worktree").paths(), [".gitignore", "docs/new.md", "src/discount.js"]);
    assert_eq!((shop.state(), shop.git("count-objects")), (before, objects));
}

#[test]
fn a_first_commit_and_work_before_it_can_be_checked() {
    let repo = Repo::empty();
    repo.write(CART);
    repo.tidegate("check").refused(&["no commit yet"]);
    assert_eq!(repo.report("check --worktree").paths(), ["src/cart.js"]);
    assert_eq!(repo.check("feat: start", CART).paths(), ["src/cart.js"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn newer_formats_work_through_the_whole_loop() {
    for flag in ["--ref-format=reftable", "--object-format=sha256"] {
        let repo = Repo::init(&[flag]);
        repo.commit("feat: start", &files());
        repo.agent(&repo.writes("tests", &cart_test(NEW_CASE)), "");
        repo.gate("fix: count quantity", FIX).is("CLEAN").delivers(&["test/cart.test.js"]);
    }
}

#[test]
fn bare_partial_and_sparse_clones_give_the_same_finding() {
    let shop = shop();
    shop.commit("fix: count quantity", FIX);
    shop.git("config uploadpack.allowFilter true");
    for (at, flags) in
        ["--bare", "--filter=blob:none", "--filter=tree:0", "--filter=blob:none --sparse", "--no-checkout", "--depth=2"]
            .iter()
            .enumerate()
    {
        shop.git(&format!("clone --quiet {flags} file://{} ../{at}", shop.root.display()));
        shop.at(format!("../{at}")).report("check").has("REGRESSION_GAP", "suggested_path=test/cart.test.js");
    }
    assert!(shop.at("../3").report("check --worktree").paths().is_empty());

    // Mirrors are often copied without their configuration.
    std::fs::remove_file(shop.root.join("../0/config")).unwrap();
    shop.at("../0").report("audit HEAD~1..HEAD").has("REGRESSION_GAP", "suggested_path=test/cart.test.js");
}

#[test]
fn a_shallow_edge_is_not_a_first_commit() {
    let shop = shop();
    shop.commit("fix: count quantity", FIX);
    shop.git(&format!("clone --quiet --depth=1 file://{} ../shallow", shop.root.display()));
    shop.at("../shallow").tidegate("check").refused(&["shallow", "git fetch"]);
}

#[test]
fn every_file_is_analysed_or_says_why_not() {
    let shop = shop();
    let odd = ["src/тест/[id].js", "src/-dash and space.js", "src/new\nline.js"];
    odd.iter().for_each(|path| shop.write_at(path, "export function odd() {}\n"));
    std::fs::write(
        shop.root.join(std::ffi::OsStr::from_bytes(b"src/caf\xe9.js")),
        b"// caf\xe9\nexport function odd() {}\n",
    )
    .unwrap();
    let unread = [
        ("src/broken.js", "export function (((\n".into(), "did not parse"),
        ("src/deep.js", format!("export const x = {}{};\n", "[".repeat(50_000), "]".repeat(50_000)), "nested deeper"),
        ("src/big.js", "// padding\n".repeat(200_000), "larger than"),
        ("src/data.js", "\0\0".into(), "binary"),
        ("src/model.js", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n".into(), "LFS"),
    ];
    unread.iter().for_each(|(path, content, _)| shop.write_at(path, content));
    std::os::unix::fs::symlink("/etc/passwd", shop.root.join("src/link.js")).unwrap();
    shop.git("add --all");
    shop.git(&format!("update-index --add --cacheinfo 160000,{},lib", shop.git("rev-parse HEAD")));
    shop.git("commit --quiet --message 'feat: odds and ends'");

    let report = shop.report("check");
    assert_eq!(report.paths().len(), 11);
    assert_eq!(report.all("UNIT_GAP").iter().filter(|gap| gap["symbol"] == "odd").count(), 4);
    for (path, why) in
        unread.iter().map(|it| (it.0, it.2)).chain([("src/link.js", "symbolic link"), ("lib", "submodule")])
    {
        assert_has(report.change(path)["not_analysed"].as_str().unwrap(), &[why]);
    }
    assert_has(&shop.tidegate("check --verbose").stdout, &["src/new\\nline.js"]);
}

#[test]
fn windows_line_ends_change_no_finding_and_survive_a_fix() {
    let windows = |repo: &Repo, files: &str| {
        repo.write(files)
            .iter()
            .for_each(|path| repo.write_at(path, format!("\u{feff}{}", repo.read(path).replace('\n', "\r\n"))));
        repo.git("add --all");
        repo.git("commit --quiet --message 'refactor: rename'");
    };
    let repo = Repo::empty();
    windows(&repo, &format!("{}--- tidegate.toml\n[agent]\ntimeout = \"1m\"", files()));
    windows(&repo, &CART.replace("total", "amountDue"));
    let report = repo.report("run post-commit --step PC09");
    report.has("BROKEN_LINK", "path=docs/cart.md line=5 state=fixed");
    let delivered = std::fs::read_to_string(format!("{}/docs/cart.md", report.text("worktree"))).unwrap();
    assert_eq!(delivered, repo.read("docs/cart.md").replace("total(", "amountDue("));
}

#[test]
fn compiled_code_is_never_taken_from_the_repository() {
    let shop = shop();
    shop.set_env("XDG_CACHE_HOME", shop.root.join("cache").to_str().unwrap());
    shop.commit("chore: plant", "--- cache/tidegate/compiled/planted\nx");
    shop.pipeline("mine", "[[step]]\nid = 'a'\nrun = 'true'");
    shop.report("run mine").is("CLEAN");
    assert_eq!(std::fs::read_dir(shop.root.join("cache/tidegate/compiled")).unwrap().count(), 1);
}
