//! How urgent a missing test is. This decides from facts, and reads nothing itself.

use tidegate_analysis::change::Effect;
use tidegate_analysis::history::Habit;
use tidegate_analysis::kinds::ONLY_A_HINT;
use tidegate_sdk::report::Priority;

/// Why a test is needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Fixed,
    Added,
    Changed,
}

/// How close the project's tests come to the code, from the furthest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Tested {
    /// Neither it nor code like it has tests.
    Nothing,
    /// The files beside it have tests, or tests reach it from afar.
    ItsLike,
    /// Its file has tests, which may not run it, or changes to the file usually come with one.
    ItsFile,
    /// A test runs the code, or its callers.
    Itself,
}

#[derive(Clone, Copy)]
pub struct Facts {
    pub need: Need,
    pub effect: Effect,
    pub tested: Tested,
    /// How often changes to such code came with a test.
    pub habit: Habit,
    /// Its tests check types.
    pub has_type_tests: bool,
    /// The message says that it is a fix or a feature.
    pub is_stated: bool,
    /// The subject does not, and yet the rest of the message and the edit leave little doubt.
    pub is_likely: bool,
    /// The message or the edit says that the fault is one which an ordinary test would not see.
    pub is_beyond_tests: bool,
    /// Its file could not be parsed, or its message is that of a fix only by its prefix, or may be about another platform.
    pub is_in_doubt: bool,
}

pub fn priority(facts: Facts) -> Priority {
    if why_only_a_hint(facts).is_some() {
        Priority::Low
    } else if facts.need == Need::Fixed && why_a_fix_does_not_block(facts).is_none() {
        Priority::High
    } else {
        Priority::Medium
    }
}

pub fn why_only_a_hint(facts: Facts) -> Option<&'static str> {
    let least_tested = if facts.need == Need::Changed { Tested::ItsFile } else { Tested::ItsLike };
    if facts.effect == Effect::Surface {
        Some("no logic changed")
    } else if facts.effect == Effect::Types && !(facts.has_type_tests && facts.is_stated) {
        Some("only types changed")
    } else if facts.effect == Effect::Logic && facts.is_beyond_tests {
        Some("an ordinary test would hardly see such a fault")
    } else if facts.tested < least_tested {
        Some("no sign was found that the project tests this file")
    } else if facts.habit == Habit::Rarely {
        Some("changes here have rarely come with a test")
    } else if !facts.is_stated && !facts.is_likely {
        Some("the change does not clearly read as a fix or a feature")
    } else {
        None
    }
}

pub fn hint_evidence(why: &str) -> String {
    format!("{ONLY_A_HINT} {why}.")
}

/// None also where it is no fix.
pub fn why_a_fix_does_not_block(facts: Facts) -> Option<&'static str> {
    if facts.need != Need::Fixed {
        None
    } else if !facts.is_stated {
        Some("the commit's subject does not call it a fix")
    } else if facts.is_in_doubt {
        Some("the message or the code leaves it in doubt whether this is a fix that a test would see")
    } else if facts.effect != Effect::Logic {
        Some("only types changed")
    } else if facts.tested != Tested::Itself {
        Some("no test was found that uses this code directly")
    } else if !facts.habit.may_block() {
        Some("changes here have often come without a test")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_stated_fix_to_logic_that_tests_run_blocks() {
        let fix = Facts {
            need: Need::Fixed,
            effect: Effect::Logic,
            tested: Tested::Itself,
            habit: Habit::Usually,
            has_type_tests: false,
            is_stated: true,
            is_likely: false,
            is_beyond_tests: false,
            is_in_doubt: false,
        };
        for (number, (facts, expected)) in [
            (fix, Priority::High),
            (Facts { habit: Habit::Unknown, ..fix }, Priority::High),
            (Facts { habit: Habit::Often, ..fix }, Priority::Medium),
            (Facts { habit: Habit::Rarely, ..fix }, Priority::Low),
            (Facts { is_beyond_tests: true, ..fix }, Priority::Low),
            (Facts { is_in_doubt: true, ..fix }, Priority::Medium),
            (Facts { tested: Tested::ItsFile, ..fix }, Priority::Medium),
            (Facts { tested: Tested::Nothing, ..fix }, Priority::Low),
            (Facts { effect: Effect::Surface, ..fix }, Priority::Low),
            (Facts { effect: Effect::Types, ..fix }, Priority::Low),
            (Facts { effect: Effect::Types, has_type_tests: true, ..fix }, Priority::Medium),
            (Facts { is_stated: false, ..fix }, Priority::Low),
            (Facts { is_stated: false, is_likely: true, ..fix }, Priority::Medium),
            (Facts { need: Need::Added, tested: Tested::ItsLike, ..fix }, Priority::Medium),
            (Facts { need: Need::Changed, tested: Tested::ItsLike, ..fix }, Priority::Low),
        ]
        .into_iter()
        .enumerate()
        {
            assert_eq!(priority(facts), expected, "case {number}");
        }
    }
}
