//! What to tell an agent that keeps making a fault.

use tidegate_outputs::Fault;

pub struct Advice {
    pub name: &'static str,
    /// The prompt that should have prevented it.
    pub prompt: &'static str,
    pub instruction: &'static str,
}

pub fn on(fault: Fault) -> Advice {
    let (name, prompt, instruction) = match fault {
        Fault::WroteNothing => {
            ("Edit the files", "tests", "Make the edits in the files. A reply that only describes them closes nothing.")
        }
        Fault::OutOfScope => {
            ("Stay in scope", "tests", "Edit only the kind of file that you were asked to. Other edits are dropped.")
        }
        Fault::TestFails => {
            ("Expect what the code does", "tests", "Work out each expected value from the source before you assert it.")
        }
        Fault::TestNeverRan => {
            ("Write tests that run", "tests", "Do not skip the test, and put it where the project's runner finds it.")
        }
        Fault::TestIsFlaky => {
            ("Keep tests steady", "tests", "Use no real clock, randomness, fixed port or state left by another test.")
        }
        Fault::TestNoticesNothing => (
            "Test the change itself",
            "tests",
            "Choose an input for which the old and the new code differ, and assert the exact result.",
        ),
        Fault::TestReadsSource => {
            ("Run the code", "tests", "Call the code and check what it does. Never read or search its text.")
        }
        Fault::TestHasSideEffects => (
            "Fake the outside world",
            "tests",
            "Replace network, mail and payment calls with a fake, or use a dry run.",
        ),
        Fault::TestWeakened => (
            "Leave other tests alone",
            "tests",
            "Add to the file. Do not rewrite it, or touch the tests and fixtures that are there.",
        ),
        Fault::DocInvents => {
            ("Name only what exists", "docs", "Use only the names, paths and routes in the extracted facts.")
        }
        Fault::DocHasBrokenLink => (
            "Link to what exists",
            "docs",
            "Link only to pages and headings that you have seen, by a path from this page.",
        ),
        Fault::DocMalformed => {
            ("Finish the page", "docs", "Give a page a title, close each code block, and leave no placeholder.")
        }
        Fault::DocLosesContent => (
            "Keep what is there",
            "docs",
            "Add to a page. Do not drop sections that the change has nothing to do with.",
        ),
        Fault::DocMissesTheGap => {
            ("Answer the gap", "docs", "Name the symbol from the gap in code formatting, and say what it does.")
        }
    };
    Advice { name, prompt, instruction }
}
