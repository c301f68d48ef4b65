//! Reading a JSON report.

use std::path::Path;

use serde_json::Value;

use super::Ran;

pub struct Report(pub Value);

impl Report {
    #[track_caller]
    pub fn of(ran: Ran) -> Self {
        let report = Self(serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("no report: {}", ran.stderr)));
        let exit = match report.status() {
            "CLEAN" => 0,
            "NEEDS_ATTENTION" => 1,
            "ERROR" | "ABORTED" => 2,
            "INCOMPLETE" => 4,
            _ => 3,
        };
        assert_eq!(ran.code, exit, "{}", ran.stderr);
        report
    }

    /// Empty for null.
    #[track_caller]
    pub fn text(&self, key: &str) -> &str {
        match self.0.get(key) {
            Some(Value::String(text)) => text,
            Some(Value::Null) => "",
            _ => panic!("no text `{key}` in {:#}", self.0),
        }
    }

    /// A step that crashed reports nothing, which must not pass for finding nothing.
    #[track_caller]
    fn assert_no_step_crashed(&self) {
        let crashed = |step: &Value| step["status"] == "error";
        assert!(self.status() != "ERROR" && !self.list("steps").iter().any(crashed), "{:#}", self.0);
    }

    pub fn status(&self) -> &str {
        self.text("status")
    }

    #[track_caller]
    pub fn is(&self, status: &str) -> &Self {
        assert_eq!(self.status(), status, "{:#}", self.0);
        self
    }

    pub fn list(&self, key: &str) -> &[Value] {
        self.0[key].as_array().unwrap()
    }

    #[track_caller]
    pub fn all(&self, kind: &str) -> Vec<&Value> {
        let found: Vec<_> = self.list("findings").iter().filter(|finding| finding["kind"] == kind).collect();
        if found.is_empty() {
            self.assert_no_step_crashed();
        }
        found
    }

    #[track_caller]
    pub fn one(&self, kind: &str) -> &Value {
        assert_eq!(self.all(kind).len(), 1, "one {kind} in {:#}", self.0);
        self.all(kind)[0]
    }

    #[track_caller]
    pub fn none(&self, kind: &str) -> &Self {
        assert_eq!(self.all(kind), [] as [&Value; 0]);
        self
    }

    /// The one finding of a kind has these values, as space-separated `key=value`.
    #[track_caller]
    pub fn has(&self, kind: &str, expected: &str) -> &Self {
        let finding = self.one(kind);
        for pair in shlex::split(expected).unwrap() {
            let (key, value) = pair.split_once('=').unwrap();
            assert_eq!(
                finding[key].as_str().map_or(finding[key].to_string(), String::from),
                value,
                "{key} of {:#}",
                self.0
            );
        }
        self
    }

    #[track_caller]
    pub fn change(&self, path: &str) -> &Value {
        self.list("changes")
            .iter()
            .find(|change| change["path"] == path)
            .unwrap_or_else(|| panic!("{path} in {:#}", self.0))
    }

    #[track_caller]
    pub fn paths(&self) -> Vec<&str> {
        self.assert_no_step_crashed();
        self.list("changes").iter().map(|change| change["path"].as_str().unwrap()).collect()
    }

    /// Each changed symbol of a kind as `change name`, sorted.
    #[track_caller]
    pub fn symbols(&self, kind: &str) -> Vec<String> {
        self.assert_no_step_crashed();
        let symbols = self.list("changes").iter().flat_map(|change| change["symbols"].as_array().unwrap());
        let describe =
            |symbol: &Value| format!("{} {}", symbol["change"].as_str().unwrap(), symbol["name"].as_str().unwrap());
        let mut found: Vec<String> = symbols.filter(|symbol| symbol["kind"] == kind).map(describe).collect();
        found.sort();
        found
    }

    #[track_caller]
    pub fn step(&self, id: &str) -> &Value {
        self.list("steps").iter().find(|step| step["id"] == id).unwrap_or_else(|| panic!("{id} in {:#}", self.0))
    }

    /// A step has this status, and a reason that holds this text.
    #[track_caller]
    pub fn ended(&self, id: &str, status: &str, reason: &str) -> &Self {
        assert_eq!(self.step(id)["status"], status, "{:#}", self.0);
        super::assert_has(self.step(id)["reason"].as_str().unwrap_or_default(), &[reason]);
        self
    }

    #[track_caller]
    pub fn delivers(&self, paths: &[&str]) -> &Self {
        assert_eq!(self.list("delivered"), paths, "{:#}", self.0);
        self
    }

    #[track_caller]
    pub fn artifact(&self, name: &str) -> String {
        std::fs::read_to_string(Path::new(self.text("artifacts")).join(name)).unwrap()
    }
}
