//! What to tell an agent that keeps making a fault.

use tidegate_outputs::Fault;

pub struct Advice {
    pub name: &'static str,
    /// The prompt that should have prevented it.
    pub prompt: &'static str,
    pub instruction: &'static str,
}

pub fn on(fault: Fault) -> Advice {
    match fault {
        Fault::WroteNothing => Advice {
            name: "Edit the files",
            prompt: "tests",
            instruction: "Make the edits in the files. A reply that only describes them closes nothing.",
        },
        Fault::OutOfScope => Advice {
            name: "Stay in scope",
            prompt: "tests",
            instruction: "Edit only the kind of file that you were asked to. Other edits are dropped.",
        },
        Fault::TestFails => Advice {
            name: "Expect what the code does",
            prompt: "tests",
            instruction: "Work out each expected value from the source before you assert it.",
        },
        Fault::TestNeverRan => Advice {
            name: "Write tests that run",
            prompt: "tests",
            instruction: "Do not skip the test, and put it where the project's runner finds it.",
        },
        Fault::TestIsFlaky => Advice {
            name: "Keep tests steady",
            prompt: "tests",
            instruction: "Use no real clock, randomness, fixed port or state left by another test.",
        },
        Fault::TestNoticesNothing => Advice {
            name: "Test the change itself",
            prompt: "tests",
            instruction: "Choose an input for which the old and the new code differ, and assert the exact result.",
        },
        Fault::TestFailsChecker => Advice {
            name: "Satisfy the checkers",
            prompt: "tests",
            instruction: "Write tests that pass the project's linter and type checker, with no unused name.",
        },
        Fault::TestReadsSource => Advice {
            name: "Run the code",
            prompt: "tests",
            instruction: "Call the code and check what it does. Never read or search its text.",
        },
        Fault::TestHasSideEffects => Advice {
            name: "Fake the outside world",
            prompt: "tests",
            instruction: "Replace network, mail and payment calls with a fake, or use a dry run.",
        },
        Fault::TestWeakened => Advice {
            name: "Leave other tests alone",
            prompt: "tests",
            instruction: "Add to the file. Do not rewrite it, or touch the tests and fixtures that are there.",
        },
        Fault::DocInvents => Advice {
            name: "Name only what exists",
            prompt: "docs",
            instruction: "Use only the names, paths and routes in the extracted facts.",
        },
        Fault::DocHasBrokenLink => Advice {
            name: "Link to what exists",
            prompt: "docs",
            instruction: "Link only to pages and headings that you have seen, by a path from this page.",
        },
        Fault::DocMalformed => Advice {
            name: "Finish the page",
            prompt: "docs",
            instruction: "Give a page a title, close each code block, and leave no placeholder.",
        },
        Fault::DocLosesContent => Advice {
            name: "Keep what is there",
            prompt: "docs",
            instruction: "Add to a page. Do not drop sections that the change has nothing to do with.",
        },
        Fault::DocMissesTheGap => Advice {
            name: "Answer the gap",
            prompt: "docs",
            instruction: "Name the symbol from the gap in code formatting, and say what it does.",
        },
    }
}
