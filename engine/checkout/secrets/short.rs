//! Passwords that are so short or so plain that other text may have them by chance, such as `dragon`.
//!
//! One counts only as a whole word. If the project's own files have that word, it counts only as a password's value.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::values;

const MIN_CHARS: usize = 3;
/// A name that ends in one of these holds the secret itself, as `TOKEN_TTL` and `SORT_KEY` do not.
const NAME_ENDINGS: [&str; 10] =
    ["PASSWORD", "PASSWD", "PASSPHRASE", "_PASS", "_PWD", "_PIN", "SECRET", "TOKEN", "API_KEY", "SECRET_KEY"];
/// People write these where they have no secret to give.
const NO_VALUES: [&str; 12] =
    ["true", "false", "yes", "off", "none", "null", "skip", "todo", "fake", "dummy", "local", "xxx"];
/// Only so much of what comes before a word is looked at.
const CONTEXT_BYTES: usize = 80;

/// As in `password = "`, `"apiKey": "` or `--password `.
static AFTER_A_NAME: LazyLock<Regex> =
    LazyLock::new(|| after_one_of("pass(?:word|wd|phrase)?|pwd|pin|secret|token|key"));
/// Code often gives a word of its own as a `key` or a `token`, so those count only in a variable's capitals.
static AFTER_A_PASSWORDS_NAME: LazyLock<Regex> = LazyLock::new(|| {
    after_one_of(&format!("pass(?:word|wd|phrase)|pwd|secret|api_?key|(?-i:{})", NAME_ENDINGS.join("|")))
});
/// These end in a letter, and yet a word starts after them.
static AFTER_AN_ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\\[nrt]|(?:\x1b|\\u001b)\[[0-9;]*m)$").expect("valid"));

/// What the files that others can read do with a password's word.
#[derive(Clone, Copy, PartialEq)]
pub enum InProject {
    Absent,
    AsAWord,
    /// Anyone who reads the project knows this password, so it is no secret.
    AsAPassword,
}

impl InProject {
    /// `lines` are those of the project that have the word.
    pub fn of(secret: &str, lines: &str) -> Self {
        if lines.is_empty() {
            Self::Absent
        } else if whole_words(secret, lines).iter().any(|place| is_surely_a_password(lines, place)) {
            Self::AsAPassword
        } else {
            Self::AsAWord
        }
    }
}

fn after_one_of(names: &str) -> Regex {
    Regex::new(&format!(r#"(?i-u)(?:(?:{names})\\?["']? *(?::=|=>|[=:])|--(?:{names})) *\\?["'`]?$"#)).expect("valid")
}

/// Those that a setting may hold.
pub fn of_setting(name: &str, value: &str) -> Vec<String> {
    let mut passwords = values::all_passwords_inside(value);
    let name = name.to_uppercase();
    if NAME_ENDINGS.iter().any(|ending| name.ends_with(ending)) && !name.contains("PUBLIC") {
        passwords.push(value.into());
    }
    passwords.retain(|password| is_short_secret(password));
    passwords
}

fn is_short_secret(value: &str) -> bool {
    let word = value.trim_end_matches(|character: char| !character.is_alphabetic());
    (MIN_CHARS..values::MIN_SECRET_CHARS).contains(&value.chars().count())
        && !value.starts_with(['$', '{', '<', '*', '/', '.'])
        && !values::is_mixed(value)
        && !values::is_example(word)
        && !NO_VALUES.contains(&value.to_lowercase().as_str())
}

/// Where to mask one. Steps read tools' reports after this, and need their paths, lines and times.
pub fn places_to_mask(secret: &str, text: &str, in_project: InProject) -> Vec<Range<usize>> {
    let is_a_number = secret.chars().all(|character| character.is_ascii_digit());
    let mut places = whole_words(secret, text);
    places.retain(|place| {
        let may_be_something_else =
            in_project != InProject::Absent || names_a_file(text, place) || (is_a_number && is_a_figure(text, place));
        !may_be_something_else
            || is_given_as_a_secret(text, place, in_project)
            || (in_project == InProject::AsAWord && may_be_a_printed_password(text, place))
    });
    places
}

/// Whether it is in the name of a path's folder, or of a file that has an extension.
fn names_a_file(text: &str, place: &Range<usize>) -> bool {
    let is_in_a_name = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-' | '.');
    let after = &text[place.end..];
    let has_extension = after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    has_extension || after.trim_start_matches(is_in_a_name).starts_with('/')
}

/// As in `cart.js:120`, `0.125` or `"ms": 125`.
fn is_a_figure(text: &str, place: &Range<usize>) -> bool {
    let before = &text[..place.start];
    before.ends_with(['.', ':', ',', '[', '(']) || before.ends_with("\": ")
}

/// Whether a text gives it as a password. Anywhere else the same word is likely chance, and must not stop a push.
pub fn is_given_in(secret: &str, text: &str, in_project: InProject) -> bool {
    whole_words(secret, text).iter().any(|place| is_given_as_a_secret(text, place, in_project))
}

fn whole_words(secret: &str, text: &str) -> Vec<Range<usize>> {
    let is_in_a_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut places = Vec::new();
    for (start, _) in text.match_indices(secret) {
        let before = just_before(text, start);
        let end = start + secret.len();
        let starts_a_word = !before.ends_with(is_in_a_word) || AFTER_AN_ESCAPE.is_match(before);
        if starts_a_word && !text[end..].starts_with(is_in_a_word) {
            places.push(start..end);
        }
    }
    places
}

fn just_before(text: &str, byte: usize) -> &str {
    &text[text.ceil_char_boundary(byte.saturating_sub(CONTEXT_BYTES))..byte]
}

fn is_given_as_a_secret(text: &str, place: &Range<usize>, in_project: InProject) -> bool {
    match in_project {
        InProject::Absent => is_in_a_login(text, place) || AFTER_A_NAME.is_match(just_before(text, place.start)),
        InProject::AsAWord => is_surely_a_password(text, place),
        InProject::AsAPassword => false,
    }
}

/// In `secret = app.key` and `login(password=app)`, the word is a variable.
fn is_surely_a_password(text: &str, place: &Range<usize>) -> bool {
    let is_in_an_expression = text[place.end..].starts_with(['.', '(', '[', ')', ',']);
    is_in_a_login(text, place)
        || (AFTER_A_PASSWORDS_NAME.is_match(just_before(text, place.start)) && !is_in_an_expression)
}

/// As in `Config(password=dragon, host=db)`. That may be code too, where a mask does less harm than a leak here.
fn may_be_a_printed_password(text: &str, place: &Range<usize>) -> bool {
    let after = &text[place.end..];
    let ends_a_sentence = after.strip_prefix('.').is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
    AFTER_A_PASSWORDS_NAME.is_match(just_before(text, place.start))
        && (after.starts_with([',', ')']) || ends_a_sentence)
}

fn is_in_a_login(text: &str, place: &Range<usize>) -> bool {
    text[..place.start].ends_with(':') && text[place.end..].starts_with('@')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_value_counts_under_a_passwords_name_or_inside_an_address() {
        for (name, value, expected) in [
            ("DB_PASSWORD", "dragon", Some("dragon")),
            ("PGPASSWORD", "x7K", Some("x7K")),
            ("CARD_PIN", "4821", Some("4821")),
            ("DATABASE_URL", "postgres://shop:otter@db/shop", Some("otter")),
            ("DATABASE_URL", "postgres://shop:${PW}@db/shop", None),
            ("SORT_KEY", "name", None),
            ("TOKEN_TTL", "3600", None),
            ("API_KEY", "none", None),
            ("DB_PASSWORD", "test123", None),
            ("REGION", "dragon", None),
        ] {
            assert_eq!(of_setting(name, value).first().map(String::as_str), expected, "{name}={value}");
        }
    }

    #[test]
    fn it_is_masked_as_a_word_and_leaked_only_as_a_password() {
        for (secret, text, is_masked, is_leaked) in [
            ("dragon", "expected 'dragon' to be empty", true, false),
            ("dragon", "\x1b[31mdragon\x1b[0m", true, false),
            ("dragon", r"got:\ndragon", true, false),
            ("dragon", "at /home/dragon/a.js, in my-dragon/b.js", false, false),
            ("dragon", "snapdragon and dragons", false, false),
            ("dragon", "const dbPassword = \"dragon\";", true, true),
            ("dragon", "psql postgres://shop:dragon@db", true, true),
            ("dragon", "login --password dragon", true, true),
            ("4821", "CARD_PIN=4821", true, true),
            ("dragon", "sqlplus shop/dragon@db", true, false),
            ("4821", "login failed with 4821", true, false),
            ("4821", "expected \"4821\"", true, false),
            ("4821", "4821\n", true, false),
            ("4821", "cart.js:4821:3 {\"duration\":4821}", false, false),
        ] {
            assert_eq!(!places_to_mask(secret, text, InProject::Absent).is_empty(), is_masked, "{text}");
            assert_eq!(is_given_in(secret, text, InProject::Absent), is_leaked, "{text}");
        }
    }

    #[test]
    fn a_word_of_the_project_counts_only_as_a_password_that_the_project_does_not_give() {
        for (project, text, counts) in [
            ("total(items)", "DB_PASSWORD=total", true),
            ("total(items)", "postgres://shop:total@db", true),
            ("total(items)", "API_TOKEN=total", true),
            ("total(items)", "DB_PASS=total", true),
            ("total(items)", "secret = total.config['JWT']", false),
            ("total(items)", "sorted(carts, key=total)", false),
            ("total(items)", "the total is wrong", false),
            ("login(password='total')", "DB_PASSWORD=total", false),
        ] {
            let in_project = InProject::of("total", project);
            assert_eq!(!places_to_mask("total", text, in_project).is_empty(), counts, "{text}");
            assert_eq!(is_given_in("total", text, in_project), counts, "{text}");
        }
    }

    #[test]
    fn what_may_be_a_variable_or_a_printed_password_is_masked_and_stops_nothing() {
        for text in ["login(password=total)", "Config(password=total, host=db)", "Bad password: total."] {
            assert_eq!(places_to_mask("total", text, InProject::AsAWord).len(), 1, "{text}");
            assert!(!is_given_in("total", text, InProject::AsAWord), "{text}");
        }
    }
}
