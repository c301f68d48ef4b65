//! Tests that request a route which was moved or removed.

use tidegate_analysis::change::{Change, former_name};
use tidegate_analysis::routes::Endpoint;
use tidegate_analysis::routes::requests::{self, Request};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority};

use super::{is_reported, stale};

pub fn find(change: &Change) -> Vec<Finding> {
    let mut gone_routes = Vec::new();
    let mut gone_endpoints = Vec::new();
    let mut present = Vec::new();
    for (_, route) in change.routes() {
        if let Some(name) = former_name(route) {
            gone_routes.push(route);
            gone_endpoints.push(Endpoint::parse(name));
        }
        if former_name(route) != Some(&route.name) {
            present.push(Endpoint::parse(&route.name));
        }
    }
    let requests = requests::near(&gone_endpoints);
    let mut findings = Vec::new();
    for (route, gone) in gone_routes.into_iter().zip(&gone_endpoints) {
        for request in requests.iter().filter(|request| gone.serves(&request.endpoint)) {
            let is_still_served = present.iter().any(|endpoint| endpoint.serves(&request.endpoint));
            // A test that the change itself edited may be checking that the route is gone.
            let is_edited = change.file(&request.path).is_some();
            if !is_still_served && !is_edited && !is_reported(&findings, &request.path, &gone.to_string()) {
                findings.push(finding(route, gone, request));
            }
        }
    }
    findings
}

fn finding(route: &ChangedSymbol, gone: &Endpoint, request: &Request) -> Finding {
    let (fate, advice) = match &route.old_name {
        Some(_) => (format!("is now `{}`", route.name), "Request the new path."),
        None => ("was removed".into(), "Remove the test, or bring the route back."),
    };
    let message = format!("This test requests `{gone}`, which {fate}.");
    stale(Priority::Critical, &request.path, request.line, &gone.to_string(), message).confidence(90).advice(advice)
}
