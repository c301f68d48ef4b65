//! What can be said against a written test without running it.

use tidegate_analysis::change::Change;
use tidegate_analysis::roles::among;
use tidegate_outputs::Fault;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{self, ArgumentKind, Assertion, FileOutline, Part, TestCase};
use tidegate_text::{paths, words};

use crate::written::{Side, Written};

const READERS: &str = "readFile readFileSync createReadStream open read_text read_bytes getsource getsourcelines include_str \
    read_to_string ReadFile ParseFile exec execSync spawnSync check_output Command";
const STRINGIFIERS: &str = "toString String getsource getsourcelines";
/// Words of an assertion that are not the value being checked.
const ASSERTION_WORDS: &str = "t self assert expect require ok not to be equal equals strict deep eq ne true false truthy falsy \
    defined is same undefined none nil";
const FAKES: &str =
    "mock mocks fake stub spy nock msw patch monkeypatch responses respx httptest wiremock mockito dry intercept";
const SENDERS: &str = "fetch get post put patch delete request urlopen goto Get Post NewRequest";
const OUTSIDE_SERVICES: &str =
    "stripe nodemailer twilio sendgrid mailgun postmark resend smtplib smtp lettre boto3 aws-sdk paypal slack";

pub type Objection = (Fault, String);

/// Whether the edit takes anything from a test that was there. `stale` says which old cases may change.
/// Where the commit broke a case of the file, what its cases share may change too.
pub fn weakening(
    file: &Written,
    has_broken_case: bool,
    stale: impl Fn(&TestCase) -> bool,
    may_go: impl Fn(&TestCase) -> bool,
) -> Option<String> {
    let before = file.before.as_ref()?;
    if file.cases().iter().any(|case| case.focused) && !file.old_cases().iter().any(|case| case.focused) {
        return Some("It focuses one test, which keeps the others from running.".into());
    }
    for old in file.old_cases() {
        let name = &old.name;
        let Some(new) = (0..file.cases().len()).find(|&at| file.original(at) == Some(old)).map(|at| &file.cases()[at])
        else {
            // A stale test may be renamed along with what it tests.
            let renamed = stale(old) && file.cases().len() >= file.old_cases().len();
            if may_go(old) || renamed {
                continue;
            }
            return Some(format!("It removes the test \"{name}\"."));
        };
        let count = |case: &TestCase, wanted: &Assertion| {
            case.assertions.iter().filter(|it| it.code_hash == wanted.code_hash).count()
        };
        if new.skipped && !old.skipped {
            return Some(format!("It skips the test \"{name}\"."));
        }
        if new.assertions.len() < old.assertions.len()
            || !stale(old) && old.assertions.iter().any(|it| count(new, it) < count(old, it))
        {
            return Some(format!("It removes or alters an assertion of the test \"{name}\"."));
        }
    }
    let is_shared_code = |line: &u32| {
        let text = words::lines(&before.text, *line, *line);
        let outline = before.outline.as_ref();
        let first_code = outline
            .and_then(|it| it.symbols.iter().map(|it| it.line).chain(it.tests.iter().map(|it| it.line)).min())
            .unwrap_or(0);
        let is_import = *line < first_code || words::words(&text).any(|word| among("import require use", word));
        let moved = text.trim().is_empty()
            || file.after.as_ref().is_some_and(|after| after.text.lines().any(|kept| kept.trim() == text.trim()));
        outline.is_none_or(|it| it.test_at(*line).is_none()) && !is_import && !moved
    };
    let altered = file.diff.hunks.iter().flat_map(|hunk| hunk.old_range()).find(is_shared_code);
    let excused = has_broken_case || file.old_cases().iter().any(&stale) || file.after.is_none();
    altered.filter(|_| !excused).map(|line| format!("It alters line {line}, which the other tests rely on."))
}

pub fn objection(change: &Change, side: &Side, case: &TestCase) -> Option<Objection> {
    let outline = side.outline.as_ref()?;
    let name = &case.name;
    if case.skipped {
        return Some((Fault::TestNeverRan, format!("The test \"{name}\" is skipped.")));
    }
    if !asserts_something(outline, case) {
        return Some((Fault::TestNoticesNothing, format!("The test \"{name}\" asserts nothing about the code.")));
    }
    if let Some(source) = inspected_source(change, outline, case) {
        return Some((
            Fault::TestReadsSource,
            format!("The test \"{name}\" inspects the text of {source}, and does not run it."),
        ));
    }
    let target = outside_target(change, outline, case)
        .filter(|_| !words::parts(&side.text).iter().any(|part| among(FAKES, part)));
    target.map(|target| {
        (Fault::TestHasSideEffects, format!("The test \"{name}\" would reach {target}, with no fake or dry run."))
    })
}

fn names_within(outline: &FileOutline, first: u32, last: u32) -> impl Iterator<Item = &str> {
    let within = move |line: &u32| (first..=last).contains(line);
    outline.mentions.iter().filter(move |mention| mention.lines.iter().any(within)).map(|mention| mention.name.as_str())
}

fn asserts_something(outline: &FileOutline, case: &TestCase) -> bool {
    let is_value =
        |name: &str| !words::parts(name).iter().all(|part| among(ASSERTION_WORDS, part) || among("test it", part));
    let has_subject = |assertion: &Assertion| names_within(outline, assertion.line, assertion.end_line).any(is_value);
    let checks = |name: &str| {
        words::parts(name)
            .iter()
            .any(|part| among("assert expect check verify ensure should unwrap panic raises snapshot", part))
    };
    let helpers = || {
        outline.symbols.iter().filter(|it| {
            !it.holds(case.line) && names_within(outline, case.line, case.end_line).any(|name| name == it.name)
        })
    };
    match case.assertions.is_empty() {
        false => case.assertions.iter().any(has_subject),
        true => {
            names_within(outline, case.line + 1, case.end_line).any(checks)
                || helpers().any(|it| names_within(outline, it.line, it.end_line).any(checks))
        }
    }
}

/// The case's own lines, and what stands outside any case.
fn concerns(outline: &FileOutline, case: &TestCase, line: u32) -> bool {
    let shared =
        || outline.test_at(line).is_none() && (outline.test_sections.is_empty() || outline.in_test_section(line));
    case.holds(line)
        || shared()
            && outline
                .symbol_at(line)
                .is_none_or(|it| names_within(outline, case.line, case.end_line).any(|name| name == it.name))
}

fn inspected_source(change: &Change, outline: &FileOutline, case: &TestCase) -> Option<String> {
    let calls = || outline.calls.iter().filter(|call| concerns(outline, case, call.line));
    let reads = calls().any(|call| among(READERS, &call.name));
    for file in change.sources() {
        let imported =
            |line: u32| outline.imports.iter().any(|import| import.line == line && !import.specifier.ends_with("?raw"));
        let mut naming = outline.literals.iter().filter(|it| {
            it.value.contains(paths::name(file.path())) && concerns(outline, case, it.line) && !imported(it.line)
        });
        let is_changed =
            |name: &str| file.class.symbols.iter().any(|symbol| Some(symbol.name.as_str()) == name.rsplit('.').next());
        let stringifies = |call: &syntax::Call| {
            is_changed(&call.receiver)
                || call.arguments.iter().any(|it| it.kind == ArgumentKind::Name && is_changed(&it.value))
        };
        // Starting the file as a program is running it.
        let runs_it = names_within(outline, case.line, case.end_line).any(|name| among("execPath executable", name))
            || outline.literals.iter().any(|it| {
                case.holds(it.line) && among("node python python3", it.value.split(' ').next().unwrap_or_default())
            });
        let by_name = naming.any(|literal| reads && !runs_it || literal.value.ends_with("?raw"));
        let by_module = reads
            && names_within(outline, case.line, case.end_line).any(|name| name == "__file__")
            && calls().any(|it| it.name == "open" && it.arguments.iter().any(|it| it.value.ends_with(".__file__")));
        if by_name || by_module || calls().any(|call| among(STRINGIFIERS, &call.name) && stringifies(call)) {
            return Some(file.path().into());
        }
    }
    None
}

/// A host or service beyond this machine that the case, or the changed code that it calls, talks to.
fn outside_target(change: &Change, outline: &FileOutline, case: &TestCase) -> Option<String> {
    let host_called = |outline: &FileOutline, within: &dyn Fn(u32) -> bool| {
        let sending = outline.calls.iter().filter(|call| within(call.line) && among(SENDERS, &call.name));
        // `app.request("https://…")` and its like never leave the process.
        let real = sending.filter(|call| {
            call.on.is_none()
                && (call.receiver.is_empty()
                    || among("axios got ky http https requests httpx page reqwest urllib.request", &call.receiver))
        });
        real.flat_map(|call| &call.arguments).find_map(|argument| outside_host(&argument.value))
    };
    host_called(outline, &|line| concerns(outline, case, line)).or_else(|| {
        change.sources().find_map(|file| {
            let called: Vec<_> = file
                .present_symbols()
                .filter(|it| names_within(outline, case.line, case.end_line).any(|name| name == it.name))
                .collect();
            let source = syntax::outline_of(Tree::Head, file.path(), &[Part::Calls, Part::Imports])
                .filter(|_| !called.is_empty())?;
            let service = source
                .imports
                .iter()
                .find(|import| import.specifier.split(['/', '@', '.', ':']).any(|part| among(OUTSIDE_SERVICES, part)));
            let within = |line: u32| called.iter().any(|symbol| (symbol.line..=symbol.end_line).contains(&line));
            host_called(&source, &within).or_else(|| service.map(|import| import.specifier.clone()))
        })
    })
}

fn outside_host(url: &str) -> Option<String> {
    let host = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?.split(['/', ':', '?']).next()?;
    let is_local = !host.contains('.')
        || host.starts_with("127.")
        || host == "0.0.0.0"
        || among("localhost test", host.rsplit('.').next()?);
    (!is_local).then(|| host.into())
}
