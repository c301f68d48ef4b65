//! The scheduler, on random graphs of real commands.

use proptest::prelude::*;

use crate::support::shop::shop;

#[derive(Debug)]
struct Step {
    /// Each counts back from this step.
    needs: Vec<prop::sample::Index>,
    fails: bool,
    always: bool,
}

fn step() -> impl Strategy<Value = Step> {
    let parts = (
        prop::collection::vec(any::<prop::sample::Index>(), 0..3),
        prop::bool::weighted(0.2),
        prop::bool::weighted(0.2),
    );
    parts.prop_map(|(needs, fails, always)| Step { needs, fails, always })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_step_runs_once_after_its_needs_unless_one_of_them_failed(steps in prop::collection::vec(step(), 1..12)) {
        let needs = |at: usize| -> Vec<usize> { steps[at].needs.iter().filter(|_| at > 0).map(|it| it.index(at)).collect() };
        let table = |at: usize| {
            let (Step { fails, always, .. }, needs) = (&steps[at], needs(at).iter().map(usize::to_string).collect::<Vec<_>>());
            let line = format!("echo +{at} >>../log; echo -{at} >>../log; exit {}", u8::from(*fails));
            format!("[[step]]\nid = '{at}'\nneeds = {needs:?}\nalways = {always}\nrun = '{line}'\n")
        };
        let shop = shop();
        // Backwards, so that the written order is of no help.
        shop.pipeline("mine", &(0..steps.len()).rev().map(table).collect::<String>());
        let (report, log) = (shop.report("run mine"), shop.read("../log"));
        let lines = |line: String| -> Vec<usize> { log.lines().enumerate().filter(|it| it.1 == line).map(|it| it.0).collect() };

        let mut passed = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            let runs = step.always || needs(at).iter().all(|need| passed[*need]);
            passed.push(runs && !step.fails);
            let status = if passed[at] { "passed" } else if runs { "failed" } else { "skipped" };
            prop_assert_eq!(&report.step(&at.to_string())["status"], status);
            let starts = lines(format!("+{at}"));
            prop_assert_eq!(starts.len(), usize::from(runs));
            let mut ends = needs(at).into_iter().flat_map(|need| lines(format!("-{need}")));
            prop_assert!(!runs || ends.all(|end| end < starts[0]));
        }
        prop_assert_eq!(report.status() == "CLEAN", !passed.contains(&false));
    }
}
