//! The whole step, run natively on the engine's own parser.

use tidegate::testing::Files;
use tidegate_sdk::Outcome;
use tidegate_sdk::testing::Change;

use crate::{Classifier, Settings};

/// The file's type, then each changed symbol.
fn classify(path: &str, before: &str, after: &str, message: &str) -> String {
    let change = Change::default().before(path, before).after(path, after).message(message).with_parser(|files| {
        let files = Files::new(files);
        Box::new(move |function, arguments| files.call(function, arguments))
    });
    let reported = change.run::<Classifier>(Settings { artifact: None });
    assert!(matches!(reported.outcome, Some(Ok(Outcome::Passed))));
    let [file] = &reported.classified[..] else { panic!("one file is classified") };
    let symbols = file.symbols.iter().map(|symbol| format!(", {:?} {}", symbol.change, symbol.name));
    format!("{}{}", file.change_type, symbols.collect::<String>().replace("SymbolChange::", ""))
}

#[test]
fn symbols_and_the_message_decide_together() {
    let total = "export function total(a) {\n  return a.price;\n}\n";
    let python = "def total(a):\n    return a.price\n";
    for (path, before, after, message, expected) in [
        ("cart.js", total, total.replace("price", "price * a.count"), "fix: count", "BUGFIX, Body total"),
        ("cart.js", total, total.replace("total", "sum"), "tidy up", "CHANGED_BEHAVIOR, Renamed sum"),
        ("cart.py", python, format!("{python}\n\ndef tax(a):\n    return a / 5\n"), "taxes", "NEW_FEATURE, Added tax"),
    ] {
        assert_eq!(classify(path, before, &after, message), expected);
    }
}
