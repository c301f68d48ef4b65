//! What the probes of a run recorded. [`crate::proving::Probing`] gives the format.

use tidegate_sdk::process::Finished;
use tidegate_text::{paths, words};

use super::{Case, Results};

/// The name of the scratch file that probes append to.
pub const HITS: &str = "hits";

#[derive(Clone)]
pub struct Hit {
    pub probe: usize,
    /// The running test's file, or with a slash at its end the folder. It starts at the root or at a suite's folder.
    place: String,
    /// The running test's name, in its runner's own form.
    name: String,
}

impl Hit {
    pub(super) fn all_of(finished: &Finished) -> Vec<Self> {
        let mut hits = Vec::new();
        for line in finished.scratch_file(HITS).unwrap_or_default().lines() {
            if let [number, place, name] = line.splitn(3, '\t').collect::<Vec<_>>()[..]
                && let Ok(probe) = number.parse()
            {
                let place = place.strip_prefix(&finished.root).unwrap_or(place);
                hits.push(Self { probe, place: place.into(), name: name.into() });
            }
        }
        hits
    }

    /// Whether it says that the running test was in this file.
    pub fn names_file(&self, file: &str) -> bool {
        match self.place.strip_suffix('/') {
            Some(folder) => paths::folder(file) == folder.trim_start_matches('/'),
            None if self.place.starts_with('/') => file == &self.place[1..],
            None => file == self.place || file.ends_with(&format!("/{}", self.place)),
        }
    }

    /// The files of `results` that the running test may have been in. Empty if it does not say.
    pub fn files<'a>(&self, results: &'a Results) -> Vec<&'a String> {
        let mut files = results.files();
        files.retain(|file| self.names_file(file));
        if files.is_empty() {
            files.extend(results.cases.keys().filter(|case| self.names_case(case)).map(|case| &case.file));
        }
        files
    }

    /// Whether it says that this case was running. A runner may give a case's groups or subtests, or leave them out.
    pub fn names_case(&self, case: &Case) -> bool {
        if self.name.is_empty() || !(self.place.is_empty() || self.names_file(&case.file)) {
            return false;
        }
        let has_words = |part: &str| words::words(part).eq(words::words(&self.name));
        let own_name = case.name.rsplit(" > ").next().unwrap_or_default();
        has_words(&case.name)
            || case.name.split(" > ").any(has_words)
            || self.name.rsplit("::").next() == Some(own_name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_label_leads_to_its_case() {
        for (place, name, case, expected) in [
            ("/t/a.js", "adds", "cart > adds", true),
            ("/t/a.js", "cart adds", "cart > adds", true),
            ("/t/b.js", "adds", "cart > adds", false),
            ("/t/a.js", "adds more", "cart > adds", false),
            ("/t/a.js", "", "adds", false),
            ("a.js", "Cart > test_tax[1]", "Cart > test_tax[1]", true),
            ("/t/a.js", "TestCart", "TestCart > empty", true),
            ("", "tests::adds", "adds", true),
        ] {
            let hit = Hit { probe: 0, place: place.into(), name: name.into() };
            assert_eq!(hit.names_case(&Case::new("t/a.js", case)), expected, "{place} {name}");
        }
    }
}
