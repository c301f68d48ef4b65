//! Tests that would talk to something beyond this machine.

use tidegate_analysis::change::{Change, File};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{self, Call, Part};

use super::{CaseInFile, is_known};

const SENDING_FUNCTIONS: &[&str] = &["get", "post", "put", "patch", "delete", "request"];
const OUTSIDE_SERVICES: &[&str] =
    &["stripe", "twilio", "sendgrid", "mailgun", "postmark", "resend", "smtp", "paypal", "slack"];

/// A host or service that the case, or the changed code that it calls, talks to.
pub fn outside_target(change: &Change, test: &CaseInFile) -> Option<String> {
    if let Some(host) = test.calls().find_map(host_called) {
        return Some(host);
    }
    change.sources().find_map(|file| target_of_changed_code(file, test))
}

fn target_of_changed_code(file: &File, test: &CaseInFile) -> Option<String> {
    let called: Vec<_> = file.present_symbols().filter(|symbol| test.mentions(&symbol.name)).collect();
    if called.is_empty() {
        return None;
    }
    let source = syntax::outline_of(Tree::Head, file.path(), &[Part::Calls, Part::Imports])?;
    for call in &source.calls {
        if called.iter().any(|symbol| (symbol.line..=symbol.end_line).contains(&call.line))
            && let Some(host) = host_called(call)
        {
            return Some(host);
        }
    }
    let service = source.imports.iter().find(|import| is_outside_service(&import.specifier))?;
    Some(service.specifier.clone())
}

fn is_outside_service(specifier: &str) -> bool {
    let mut parts = specifier.split(['/', '@', '.', ':']);
    parts.any(|part| OUTSIDE_SERVICES.contains(&part) || is_known(part, |words| words.service_clients))
}

fn host_called(call: &Call) -> Option<String> {
    let sends = SENDING_FUNCTIONS.contains(&call.name.as_str()) || is_known(&call.name, |words| words.senders);
    // `app.request("https://…")` and its like never leave the process.
    let is_real_client = call.receiver.is_empty() || is_known(&call.receiver, |words| words.http_clients);
    if !sends || !is_real_client || call.on.is_some() {
        return None;
    }
    call.arguments.iter().find_map(|argument| outside_host(&argument.value)).map(String::from)
}

fn outside_host(url: &str) -> Option<&str> {
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"))?;
    let host = rest.split(['/', ':', '?']).next()?;
    let is_local = !host.contains('.')
        || host.starts_with("127.")
        || host == "0.0.0.0"
        || host.ends_with(".localhost")
        || host.ends_with(".test");
    if is_local { None } else { Some(host) }
}

#[cfg(test)]
mod tests {
    use super::outside_host;

    #[test]
    fn only_a_public_host_is_outside() {
        for (url, expected) in [
            ("https://api.example.com/v1", Some("api.example.com")),
            ("http://example.com:8080?a", Some("example.com")),
            ("http://localhost:3000/a.b", None),
            ("http://127.0.0.1", None),
            ("https://shop.test", None),
            ("/carts", None),
        ] {
            assert_eq!(outside_host(url), expected, "{url}");
        }
    }
}
