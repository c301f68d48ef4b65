//! STALE_TEST: a test that still expects what the change did away with.

mod calls;
mod names;
mod values;

use tidegate_analysis::change;
use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::STALE_TEST;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::routes::Endpoint;
use tidegate_analysis::routes::requests::Requests;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_text::words;

pub fn find(change: &Change, modules: &mut Modules) -> Vec<Finding> {
    let mut findings = names::find(change, modules);
    findings.extend(calls::find(change, modules));
    findings.extend(values::find(change, modules));
    findings.extend(old_routes(change));
    findings
}

fn stale(priority: Priority, test: &str, line: u32, symbol: &str, message: String) -> Finding {
    let quoted = words::quote_line(&repo::text(Tree::Head, test).unwrap_or_default(), line);
    Finding::new(STALE_TEST, priority, test, message)
        .line(line)
        .symbol(symbol)
        .suggest(test)
        .evidence([format!("{line}: {quoted}")])
}

fn old_routes(change: &Change) -> Vec<Finding> {
    let gone: Vec<_> =
        change.routes().filter_map(|(_, route)| Some((route, Endpoint::parse(change::former_name(route)?)))).collect();
    let requests = Requests::near(&gone.iter().map(|it| it.1.clone()).collect::<Vec<_>>());
    let present: Vec<Endpoint> = change
        .routes()
        .filter(|it| change::former_name(it.1) != Some(&it.1.name))
        .map(|it| Endpoint::parse(&it.1.name))
        .collect();
    let mut findings: Vec<Finding> = Vec::new();
    for (route, was) in &gone {
        for request in requests
            .all
            .iter()
            .filter(|it| was.serves(&it.endpoint) && !present.iter().any(|is| is.serves(&it.endpoint)))
        {
            // A test that the change itself edited may be checking that the route is gone.
            if change.file(&request.path).is_some()
                || findings.iter().any(|it| it.path == request.path && it.symbol == Some(was.to_string()))
            {
                continue;
            }
            let (fate, advice) = match &route.old_name {
                Some(_) => (format!("is now `{}`", route.name), "Request the new path."),
                None => ("was removed".into(), "Remove the test, or bring the route back."),
            };
            let message = format!("This test requests `{was}`, which {fate}.");
            findings.push(
                stale(Priority::Critical, &request.path, request.line, &was.to_string(), message)
                    .confidence(90)
                    .advice(advice),
            );
        }
    }
    findings
}
