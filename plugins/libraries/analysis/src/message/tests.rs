use super::Intent::*;
use super::*;

#[test]
fn prefixes_are_read_as_people_type_them() {
    // Message, declared intent, scope, subject, breaking.
    for (text, declared, scope, subject, breaking) in [
        ("fix(cart): count", Some(Fix), "cart", "count", false),
        ("Feat(api)!: tax", Some(Feature), "api", "tax", true),
        ("🐛 fix: count", Some(Fix), "", "count", false),
        (":tada: feat(cart): count", Some(Feature), "cart", "count", false),
        ("<fix>: count", Some(Fix), "", "count", false),
        ("Add a new test for carts", Some(Tidy), "", "Add a new test for carts", false),
        ("Add a test mode", None, "", "Add a test mode", false),
        ("[refactor] split", Some(Tidy), "", "split", false),
        ("cart: take tax\n\nBREAKING CHANGE: yes", None, "", "cart: take tax", true),
        ("", None, "", "", false),
    ] {
        let message = Message::parse(text);
        let found = (message.declared, message.scope, message.subject, message.breaking);
        assert_eq!(found, (declared, scope, subject, breaking), "{text}");
    }
}

#[test]
fn a_linters_fixes_name_no_bug() {
    assert!(Message::parse("Count each item\n\nThis fixes the auto-save.").body_names_a_bug());
    assert!(!Message::parse("Update the hooks\n\n* auto fixes from the hooks").body_names_a_bug());
}

#[test]
fn only_a_plain_claim_states_a_fix() {
    for (text, wanted) in [
        ("Fix totals for several of one item", true),
        ("Stop a crash on empty carts", true),
        ("security: escape names", true),
        ("Handle empty carts", false),
        ("Fix lint warnings", false),
        ("Fix clippy warnings", false),
        ("Fix lints.", false),
        ("fix errcheck linting (#12)", false),
        ("[pre-commit.ci] auto fixes from pre-commit.com hooks", false),
        ("fix: type errors", false),
        ("Fix TypeError", true),
        ("Fix TypeErrors", true),
        ("fix: crashing linter", true),
        ("fix: crash when auto fixes overlap", true),
        ("Fix deprecated calls", false),
        ("fix: replace deprecated substr", false),
        ("Fix deprecated coupons' totals", true),
        ("Fix two unused imports", false),
        ("Fix a crash on unused coupons", true),
        ("docs: fix a typo", false),
        ("Fix typos in comments and field names", false),
        ("Fix spelling and unused imports", false),
        ("Fix a typo and the total", true),
        ("Fix Typo And Crash On Empty Cart", true),
        ("Fix a typo in the help and rounding of totals", true),
        ("Fix typos in comments and docs (#12)", false),
        ("Fix a typo in the help and rounding in totals", true),
        ("Fix a typo in the help and handle empty carts", true),
        ("fix: correct spelling in comments and a field name", false),
        ("Revert \"Fix totals\"", false),
    ] {
        assert_eq!(Message::parse(text).states_a_fix(), wanted, "{text}");
    }
}

#[test]
fn wording_leans_to_one_intent() {
    for (text, wanted) in [
        ("Add an option to skip tax", Feature),
        ("Don't drop empty carts", Fix),
        ("Round totals\n\nFixes #12", Fix),
        ("Remove unused error types", Tidy),
    ] {
        let message = Message::parse(text);
        for other in [Feature, Fix, Tidy].into_iter().filter(|other| *other != wanted) {
            assert!(message.leaning(wanted) > message.leaning(other), "{text}: {other:?}");
        }
    }
}

#[test]
fn types_are_what_a_commit_is_about_only_if_it_names_them_first() {
    for (text, wanted) in [
        ("fix(types): narrow the store", true),
        ("fix(store): types and plugins", true),
        ("Improve typing", true),
        ("feat: more types of coupon", false),
        ("Fix the type of a refund", false),
    ] {
        assert_eq!(Message::parse(text).starts_with_types(), wanted, "{text}");
    }
}
