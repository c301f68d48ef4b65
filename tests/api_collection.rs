//! Bruno requests are found, written in the collection's own style, and run only when that is harmless.

use serde_json::Value;

use crate::support::http::{Server, json};
use crate::support::shop::*;
use crate::support::{Repo, assert_has, npm_bin, tools};

const BRU: &str = "--- api/bruno.json\n{\"version\": \"1\", \"name\": \"shop\", \"type\": \"collection\"}\n--- api/environments/local.bru\nvars {\n  host: http://127.0.0.1:9\n}\n\
    --- api/health/check.bru\nmeta {\n  name: Health\n  type: http\n  seq: 1\n}\n\nget {\n  url: {{host}}/health\n  body: none\n  auth: none\n}\n\nassert {\n  res.status: eq 200\n}\n";
const YAML: &str = "--- api/opencollection.yml\nopencollection: 1.0.0\ninfo:\n  name: shop\n\
    --- api/health/check.yml\ninfo:\n  name: Health\n  type: http\n  seq: 1\nhttp:\n  # Ours.\n  method: GET\n  url: \"{{host}}/health\"\n\
    runtime:\n  assertions:\n    - expression: res.status\n      operator: eq\n      value: \"200\"\n";
const CREATE: &str = "app.post('/orders', (req, res) => {\n  const { sku, count } = req.body;\n  res.status(201).json({ dry: req.query.dry });\n});\n";

fn serving(collection: &str) -> Repo {
    let shop = shop();
    shop.commit("feat: serve", &format!("{APP}{collection}"));
    shop.put_on_path(&npm_bin());
    shop
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_route_without_a_request_is_a_gap_in_either_format() {
    for (collection, extension) in [(BRU, "bru"), (YAML, "yml")] {
        let shop = serving(collection);
        shop.report("check").none("API_COLLECTION_GAP");
        shop.check("feat: orders", &format!("{APP}{ORDER_ROUTE}")).has(
            "API_COLLECTION_GAP",
            &format!("'symbol=GET /orders/{{id}}' suggested_path=api/orders/get-orders-by-id.{extension}"),
        );
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_base_url_may_hold_the_start_of_the_path() {
    let shop = serving(&BRU.replace(":9\n", ":9/v1\n"));
    shop.check("feat: version", &APP.replace("/health", "/v1/health")).none("API_COLLECTION_GAP");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_unreadable_request_or_a_mix_of_formats_is_said_to_be_so() {
    let shop = serving(&format!("{BRU}--- api/orders.bru\nget {{\n  url: {{{{host}}}}/orders/1\n"));
    shop.check("feat: orders", &format!("{APP}{ORDER_ROUTE}"))
        .none("API_COLLECTION_GAP")
        .has("UNREADABLE_REQUEST", "path=api/orders.bru");
    serving(&format!("{BRU}{YAML}")).report("check").has("UNREADABLE_REQUEST", "path=api/health/check.bru");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn brunos_own_parser_reads_what_is_written() {
    let shop = serving(BRU);
    let report = shop.gate("feat: orders", &format!("{APP}{ORDER_ROUTE}{CREATE}"));
    let parsed = |name: &str| -> Value {
        let script = "console.log(JSON.stringify(require(process.argv[1]).bruToJsonV2(require('fs').readFileSync(process.argv[2], 'utf8'))))";
        let (parser, file) = (
            tools().join("npm/node_modules/@usebruno/lang"),
            format!("{}/api/orders/{name}.bru", report.text("worktree")),
        );
        serde_json::from_str(&shop.at("..").call("node", &["-e", script, parser.to_str().unwrap(), &file]).ok())
            .unwrap()
    };
    let (show, create) = (parsed("get-orders-by-id"), parsed("post-orders"));
    assert_eq!(
        [&show["http"]["url"], &show["params"][0]["name"], &create["http"]["method"]],
        ["{{host}}/orders/:id", "id", "post"]
    );
    assert_eq!([&create["params"][0]["name"], &create["assertions"][0]["value"]], ["dry", "eq 201"]);
    assert_eq!(
        serde_json::from_str::<Value>(create["body"]["json"].as_str().unwrap()).unwrap(),
        serde_json::json!({"count": "", "sku": ""})
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_real_bru_sends_only_what_is_harmless_and_only_to_a_configured_server() {
    for collection in [BRU, YAML] {
        let server = Server::start(|request| json(if request.line == "GET /orders/1" { 200 } else { 500 }, "{}"));
        let shop = serving(&collection.replace("http://127.0.0.1:9", &server.url));
        shop.gate("feat: orders", &format!("{APP}{ORDER_ROUTE}{CREATE}app.get('/broken', fail);"));
        assert!(server.seen().is_empty());

        shop.write(&format!("--- tidegate.toml\n[servers]\napi = '{}'", server.url));
        let report = shop.report("run post-commit --step PC05");
        let states: Vec<_> =
            report.all("API_COLLECTION_GAP").iter().map(|gap| gap["state"].as_str().unwrap()).collect();
        assert_eq!(states, ["fixed", "fixed", "deferred"], "{:#}", report.0);
        assert_eq!(report.list("delivered").len(), 2);
        assert!(server.seen().iter().all(|request| request.line.starts_with("GET")));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_moved_route_has_its_request_updated_and_nothing_else() {
    for (collection, extension) in [(BRU, "bru"), (YAML, "yml")] {
        let server = Server::start(|_| json(200, "{}"));
        let shop = serving(&format!("{collection}--- tidegate.toml\n[servers]\napi = '{}'\n", server.url));
        let report = shop.gate("feat: move", &APP.replace("/health", "/status/:part"));
        let path = format!("api/health/check.{extension}");
        report.delivers(&[&path]);
        assert_has(
            &shop.delivered(&report, &path),
            &["{{host}}/status/:part", "name: Health", if extension == "yml" { "# Ours." } else { "eq 200" }],
        );
        assert_eq!(server.seen()[0].line, "GET /status/1");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_script_error_is_not_a_pass_though_bru_exits_with_0() {
    let server = Server::start(|_| json(200, "{}"));
    let script = "\nscript:post-response {\n  res.body.missing.field;\n}\n";
    let shop = serving(&format!("{BRU}{script}--- tidegate.toml\n[servers]\napi = '{}'\n", server.url));
    shop.gate("feat: move", &APP.replace("/health", "/status"))
        .has("API_COLLECTION_GAP", "state=deferred")
        .delivers(&[]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_request_goes_to_the_configured_host_whatever_its_folder_says() {
    let [configured, other] = [(); 2].map(|()| Server::start(|_| json(200, "{}")));
    let folder = format!(
        "--- api/health/folder.bru\nmeta {{\n  name: health\n}}\n\nvars:pre-request {{\n  host: {}\n}}\n",
        other.url
    );
    let shop = serving(&format!("{BRU}{folder}--- tidegate.toml\n[servers]\napi = '{}'\n", configured.url));
    let report = shop.gate("feat: move", &APP.replace("/health", "/status"));
    assert_has(&shop.delivered(&report, "api/health/check.bru"), &["{{host}}/status"]);
    assert_eq!((configured.seen().len(), other.seen().len()), (1, 0));
}
