//! Whether an agent is sent back to its errors.

/// In a row.
const MAX_BLOCKS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// There is no error.
    Allow,
    /// The agent must repair its errors first.
    Block,
    /// The agent may stop in spite of its errors, and the user is told of them.
    GiveUp,
}

/// What is known of a session when its agent asks to stop.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    /// The agent's program says that some Stop hook, ours or another, has already sent it back.
    pub was_sent_back: bool,
    /// How often in a row we have done so.
    pub blocks: u32,
    /// The session's start is on record.
    pub has_start: bool,
    /// The last stop was decided as `GiveUp`.
    pub has_given_up: bool,
}

pub fn decide(history: History, has_errors: bool) -> Decision {
    if !has_errors {
        return Decision::Allow;
    }
    if history.blocks == MAX_BLOCKS {
        return Decision::GiveUp;
    }
    // With no start on record, or with the tries used up, a block on top of another hook's could go round for ever.
    let follows_another_hook = history.was_sent_back && history.blocks == 0;
    if follows_another_hook && (!history.has_start || history.has_given_up) {
        return Decision::GiveUp;
    }
    Decision::Block
}

#[cfg(test)]
mod tests {
    use super::Decision::{Allow, Block, GiveUp};
    use super::*;

    #[test]
    fn errors_block_until_that_could_go_on_for_ever() {
        let first = History { has_start: true, ..History::default() };
        let again = History { was_sent_back: true, ..first };
        let cases = [
            ("a first stop", first, Block),
            ("a first stop with no start", History { has_start: false, ..first }, Block),
            ("after one block", History { blocks: 1, ..again }, Block),
            ("after one block with no start", History { blocks: 1, has_start: false, ..again }, Block),
            ("the last try", History { blocks: 2, ..again }, Block),
            ("the tries are used up", History { blocks: 3, ..again }, GiveUp),
            ("the tries are used up, and the program does not say so", History { blocks: 3, ..first }, GiveUp),
            ("after another hook's block", again, Block),
            ("after another hook's block with no start", History { has_start: false, ..again }, GiveUp),
            ("after giving up and another hook's block", History { has_given_up: true, ..again }, GiveUp),
            ("a new prompt after giving up", History { has_given_up: true, ..first }, Block),
        ];
        for (name, history, with_errors) in cases {
            assert_eq!(decide(history, true), with_errors, "{name}");
            assert_eq!(decide(history, false), Allow, "{name}, with no error");
        }
    }
}
