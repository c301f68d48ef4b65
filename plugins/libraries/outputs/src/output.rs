//! An output's name together with its type.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tidegate_sdk::{Result, report};

/// A value of type `T` that a step hands to the steps that need it.
pub struct Output<T> {
    name: &'static str,
    value: PhantomData<T>,
}

impl<T> Output<T> {
    pub(crate) const fn named(name: &'static str) -> Self {
        Self { name, value: PhantomData }
    }
}

impl<T: Serialize> Output<T> {
    pub fn give(&self, value: &T) -> Result<()> {
        report::output(self.name, value)
    }
}

impl<T: DeserializeOwned> Output<T> {
    /// The value from the last of the earlier steps that gave one.
    pub fn last(&self) -> Result<Option<T>> {
        Ok(report::outputs(self.name)?.pop())
    }
}

impl<T: DeserializeOwned> Output<Vec<T>> {
    /// The lists of all earlier steps, one after another.
    pub fn joined(&self) -> Result<Vec<T>> {
        let lists: Vec<Vec<T>> = report::outputs(self.name)?;
        Ok(lists.into_iter().flatten().collect())
    }
}

impl<T: DeserializeOwned> Output<BTreeMap<String, T>> {
    /// The maps of all earlier steps as one. Where two have the same key, the later step's entry wins.
    pub fn merged(&self) -> Result<BTreeMap<String, T>> {
        let maps: Vec<BTreeMap<String, T>> = report::outputs(self.name)?;
        Ok(maps.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use tidegate_sdk::testing::Change;
    use tidegate_sdk::{NoSettings, Outcome, Result, Step};

    use crate::{DOCS_TRIED, FACTS, PULL_REQUEST};

    /// Hands on all that it was given.
    struct Relay;

    impl Step for Relay {
        type Settings = NoSettings;

        fn run(_: NoSettings) -> Result<Outcome> {
            DOCS_TRIED.give(&DOCS_TRIED.joined()?)?;
            FACTS.give(&FACTS.merged()?)?;
            if let Some(request) = PULL_REQUEST.last()? {
                PULL_REQUEST.give(&request)?;
            }
            Ok(Outcome::Passed)
        }
    }

    #[test]
    fn values_from_two_steps_add_up() {
        let cases = [
            ("docs-tried", r#"["b"]"#, r#"["a"]"#, r#"["b","a"]"#),
            ("facts", r#"{"a":"old","b":"kept"}"#, r#"{"a":"new"}"#, r#"{"a":"new","b":"kept"}"#),
            ("pull-request", r#"{"number":1,"url":"x"}"#, r#"{"number":2,"url":"y"}"#, r#"{"number":2,"url":"y"}"#),
        ];
        for (name, first, second, expected) in cases {
            let change = Change::default().earlier_output(name, first).earlier_output(name, second);
            assert_eq!(change.run::<Relay>(NoSettings {}).outputs[name], expected);
        }
    }

    #[test]
    fn a_value_of_the_wrong_shape_is_an_error_that_names_it() {
        let reported = Change::default().earlier_output("facts", "[]").run::<Relay>(NoSettings {});
        let error = reported.outcome.unwrap().unwrap_err();
        assert!(error.starts_with("an earlier step's output `facts`"), "{error}");
    }
}
