//! Whatever order a pipeline gives its steps, only a commit that they have passed is merged or pushed.

use proptest::prelude::*;

use crate::support::shop::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Passes,
    Skipped,
    Fails,
    Errs,
    Unchecked,
}

#[derive(Clone, Debug)]
struct Step {
    ending: Ending,
    /// Bits that choose among the steps before it. Those include the one that publishes.
    needs: u8,
    always: bool,
}

fn step() -> impl Strategy<Value = Step> {
    let ending = prop_oneof![
        6 => Just(Ending::Passes),
        1 => Just(Ending::Skipped),
        1 => Just(Ending::Fails),
        1 => Just(Ending::Errs),
        1 => Just(Ending::Unchecked),
    ];
    (ending, any::<u8>(), any::<bool>()).prop_map(|(ending, needs, always)| Step { ending, needs, always })
}

/// The pipeline, and whether its work may be published.
fn pipeline(steps: &[Step], publisher: usize, action: &str) -> (String, bool) {
    let mut text = String::from("on = 'branch'\n");
    if action == "merge" {
        text += "[[step]]\nid = 'work'\nuses = 'implement'\ngrant = { branch = ['work'] }\nreuse = 'run'\n";
    }
    let (mut waits_for_publisher, mut may_publish) = (Vec::new(), true);
    for (at, step) in steps.iter().enumerate() {
        let needs: Vec<usize> = (0..at).filter(|earlier| step.needs >> earlier & 1 == 1).collect();
        waits_for_publisher.push(at == publisher || needs.iter().any(|need| waits_for_publisher[*need]));
        may_publish &= waits_for_publisher[at] || matches!(step.ending, Ending::Passes | Ending::Skipped);
        let body = match step.ending {
            _ if at == publisher => {
                format!("uses = 'branch'\nwith = {{ action = '{action}' }}\ngrant = {{ branch = ['{action}'] }}")
            }
            Ending::Passes => "run = 'true'".into(),
            Ending::Skipped => "run = 'false'\nskip = 'not here'".into(),
            // Slowly, so that a step which does not wait for it would be done first.
            Ending::Fails => "run = 'sleep 0.2; false'".into(),
            Ending::Errs => "run = 'no-such-program'".into(),
            Ending::Unchecked => "uses = 'misbehave.wasm'\nwith = { act = 'unchecked' }".into(),
        };
        let needs: Vec<String> = needs.iter().map(|need| format!("s{need}")).collect();
        text += &format!("[[step]]\nid = 's{at}'\nneeds = {needs:?}\nalways = {}\n{body}\n", step.always);
    }
    (text, may_publish)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    #[ignore = "needs tools: run scripts/test"]
    fn work_is_published_exactly_when_every_step_that_does_not_wait_for_that_has_passed(
        steps in prop::collection::vec(step(), 2..7),
        place in any::<prop::sample::Index>(),
        is_task in any::<bool>(),
    ) {
        let (text, may_publish) = pipeline(&steps, place.index(steps.len()), if is_task { "merge" } else { "push" });
        let shop = shop();
        shop.write_at("misbehave.wasm", crate::support::test_step("misbehave"));
        shop.pipeline(if is_task { "task" } else { "push" }, &text);
        shop.git("add --all");
        shop.agent("echo a >a.txt", "");
        let is_published = if is_task {
            shop.report("task x --commit --max-iterations 1");
            shop.has("a.txt")
        } else {
            let origin = shop.start_topic();
            shop.commit("docs: more", "--- more.md\n# More");
            shop.report("push");
            !origin.git("branch --list topic").is_empty()
        };
        prop_assert_eq!(is_published, may_publish, "{}", text);
    }
}
