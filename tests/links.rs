//! Links, as each renderer resolves them.

use crate::support::shop::*;
use crate::support::{Repo, Report};

fn broken_lines(report: &Report) -> Vec<u64> {
    report.all("BROKEN_LINK").iter().map(|finding| finding["line"].as_u64().unwrap()).collect()
}

#[test]
fn only_breakage_that_the_change_caused_is_reported() {
    let shop = shop();
    shop.commit("docs: notes", "--- docs/notes.md\n[gone](never.md) [cart](cart.md#nowhere)");
    shop.check("docs: reword", "--- docs/notes.md\nSee [gone](never.md) and [cart](cart.md#nowhere).")
        .none("BROKEN_LINK");
    shop.check("docs: move", MOVED_DOC).has("BROKEN_LINK", "path=README.md line=3");
}

#[test]
fn a_reworded_heading_breaks_links_to_it() {
    let shop = shop();
    shop.commit("docs: link", "--- README.md\n[totals](docs/cart.md#totals)");
    let report = shop.check("docs: reword", &format!("--- docs/cart.md\n{}", CART_DOC.replace("Totals", "Amount due")));
    assert_eq!(report.one("BROKEN_LINK")["fixes"][0]["new"], "docs/cart.md#amount-due");
}

#[test]
fn github() {
    let page = "--- docs/guide.md\n# Build — fast\n\n<a id=\"old\"></a>\n\n\
        [a](#build--fast) [b](/README.md) [c](cart.md#Totals) [d](https://example.invalid/x) [e](../src/) [f](#old) [g](../src/cart.js#L2) [h](../../issues) `[i](no.md)`\n\
        [a](#build-fast)\n[b](cart)\n[c](cart.md#taxes)\n![d](logo.png)\n\n[e]: missing.md";
    assert_eq!(broken_lines(&shop().check("docs: guide", page)), [6, 7, 8, 9, 11]);
}

#[test]
fn mkdocs() {
    let repo = Repo::with("--- mkdocs.yml\nsite_name: x\n--- docs/cart.md\n# Build — fast\n\n## Setup {#go}");
    let page = "--- docs/guide.md\n[a](cart.md#build-fast) [b](cart.md#go) [c](../cart/) [d](../generated/)\n[e](cart.md#build--fast)\n\n!!! note\n\n    [f](gone.md)";
    assert_eq!(broken_lines(&repo.check("docs: guide", page)), [2, 6]);
}

#[test]
fn vitepress() {
    let repo = Repo::with(
        "--- docs/.vitepress/config.ts\nexport default {}\n--- docs/setup.md\n# 1. `a.b()`\n--- docs/v1.2.3.md\n# V\n--- docs/public/logo.png\nx\n--- docs/api/index.md\n# API",
    );
    let page = "--- docs/guide.md\n[a](./setup) [b](/v1.2.3) [c](/logo.png) [d](setup.html#_1-a-b) [e](/api/) [f](/generated/x)\n[g](./nowhere)";
    assert_eq!(broken_lines(&repo.check("docs: guide", page)), [2]);
    repo.check("docs: drop", "--- docs/v1.2.3.md").has("BROKEN_LINK", "path=docs/guide.md");
}

#[test]
fn a_site_with_slugs_of_its_own_may_spell_an_anchor_in_any_known_way() {
    let repo = Repo::with("--- docs/.vitepress/config/shared.ts\nexport default { markdown: { anchor: { slugify } } }");
    assert_eq!(broken_lines(&repo.check("docs: a", "--- docs/a.md\n# Big Cart\n[a](#Big-Cart)\n[b](#small)")), [3]);
}

#[test]
fn docusaurus() {
    let repo = Repo::with(
        "--- site/docusaurus.config.js\nx\n--- site/docs/a/intro.mdx\n# Intro {#start}\n--- site/static/img/x.png\nx",
    );
    let page = "--- site/docs/b/guide.md\n[a](../a/intro.mdx#start) [b](/docs/a/intro) [c](/img/x.png) [d](/docs/by-slug) [e](a/intro.mdx)\n[f](../a/gone.md)";
    assert_eq!(broken_lines(&repo.check("docs: guide", page)), [2]);
}

#[test]
fn a_link_from_the_forges_root_is_not_taken_for_a_path() {
    let page = "--- docs/more.md\n# More\n\n[Code](/acme/shop/blob/main/src/cart.js) and [a page](/docs/gone.md).\n";
    shop().check("docs: link", page).has("BROKEN_LINK", "line=3 state=open");
}

#[test]
fn two_short_files_that_share_only_braces_are_no_rename() {
    let shop = shop();
    shop.commit("chore: settle", "--- .toolrc\n{\n  \"directory\": \"vendors\"\n}\n--- README.md\n[settings](.toolrc)");
    shop.git("rm .toolrc");
    let report = shop.check("chore: change tools", "--- web/tool.json\n{\n  \"name\": \"shop\",\n  \"needs\": {}\n}");
    assert_eq!(report.one("BROKEN_LINK")["fixes"], serde_json::json!([]));
}

#[test]
fn docusaurus_pages_whose_site_is_elsewhere() {
    let repo = Repo::with("--- docs/api/_category_.json\n{}\n--- docs/api/cart.md\n# Cart");
    assert_eq!(broken_lines(&repo.check("docs: guide", "--- docs/guide.md\n[a](./api/cart)\n[b](./api/gone.md)")), [2]);
}

#[test]
fn a_page_that_the_sites_build_writes_is_not_surely_missing() {
    let site =
        "--- mkdocs.yml\nsite_name: x\n--- docs/guide.md\n[cli](reference/cli.md)\n--- docs/reference/cli.md\n# CLI";
    let script = |verb: &str| format!("--- tasks/pages.py\n(ROOT / 'reference' / 'cli.md').{verb}(text)\n");
    let (writer, deletion) = (script("write_text"), "--- docs/reference/cli.md");

    let repo = Repo::with(site);
    repo.check("docs: generate", &format!("{writer}{deletion}")).has("BROKEN_LINK", "priority=low");
    repo.check("docs: link", "--- docs/more.md\n[cli](reference/cli.md)").has("BROKEN_LINK", "priority=low");

    let only_reads = Repo::with(site).check("docs: drop", &format!("{}{deletion}", script("read_text")));
    only_reads.has("BROKEN_LINK", "priority=critical");
    let named_it_before = Repo::with(&format!("{writer}{site}")).check("docs: drop", deletion);
    named_it_before.has("BROKEN_LINK", "priority=critical");
}

#[test]
fn a_route_that_the_site_redirects_is_not_surely_broken() {
    for (redirects, priority) in [
        ("--- docs/public/_redirects\n/setup /start 301", "low"),
        ("--- vercel.json\n{\"redirects\": [\n  {\"source\": \"/setup\", \"destination\": \"/start\"}]}", "low"),
        ("--- site.yml\nredirects: []\nmenu:\n  - /setup", "critical"),
        ("--- docs/public/_redirects\n/install /setup 301", "critical"),
    ] {
        let repo = Repo::with(
            "--- docs/.vitepress/config.ts\nexport default {}\n--- docs/setup.md\n# Setup\n--- docs/guide.md\n[a](/setup)",
        );
        let report = repo.check("docs: drop", &format!("--- docs/setup.md\n{redirects}"));
        report.has("BROKEN_LINK", &format!("priority={priority}"));
    }
}
