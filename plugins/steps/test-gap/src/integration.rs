//! INTEGRATION_GAP: a new route that no test requests.

use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::INTEGRATION_GAP;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::routes::Endpoint;
use tidegate_analysis::routes::requests::Requests;
use tidegate_analysis::usage::Use;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{Finding, Priority, SymbolChange};

use crate::placement::Placer;

pub fn find(change: &Change, modules: &mut Modules, placer: &mut Placer) -> Vec<Finding> {
    let new: Vec<_> = change.routes().filter(|(_, route)| route.change == SymbolChange::Added).collect();
    let endpoints: Vec<Endpoint> = new.iter().map(|(_, route)| Endpoint::parse(&route.name)).collect();
    let requests = Requests::near(&endpoints);
    let mut findings = Vec::new();
    for ((file, route), endpoint) in new.into_iter().zip(&endpoints) {
        // A test may mount a router by itself, and so request only the end of the path.
        let mounted_elsewhere = repo::text(Tree::Head, file.path())
            .is_some_and(|text| !text.contains(&format!("/{}", endpoint.fixed_segments().next().unwrap_or_default())));
        let mut alone = |path: &str, request: &Endpoint| {
            let ends =
                (1..=endpoint.segments.len()).filter_map(|skip| endpoint.without_prefix(&endpoint.segments[..skip]));
            ends.into_iter().any(|end| end.serves(request))
                && modules.direct(path).iter().any(|it| it == file.path())
                && mounted_elsewhere
        };
        if requests.all.iter().any(|it| endpoint.serves(&it.endpoint) || alone(&it.path, &it.endpoint)) {
            continue;
        }
        let siblings = requests.all.iter().filter(|it| {
            it.endpoint.fixed_segments().any(|segment| endpoint.fixed_segments().next_back() == Some(segment))
        });
        let uses: Vec<Use> = siblings
            .map(|it| Use { path: it.path.clone(), name: it.endpoint.to_string(), lines: vec![it.line], hops: 0 })
            .collect();
        let place = placer.place(file, &[route], &uses, modules);
        findings.push(
            Finding::new(
                INTEGRATION_GAP,
                Priority::High,
                file.path(),
                format!("The route `{}` is new, and no test requests it.", route.name),
            )
            .line(route.line)
            .symbol(&route.name)
            .confidence(90)
            .advice(format!("Request it in {}, and check the status and body.", place.path))
            .evidence(place.evidence)
            .suggest(place.path),
        );
    }
    findings
}
