//! How a gate talks to the user while it works.

use crate::model::error::Result;

/// For what cannot wait until the gate returns. The command line implements it.
pub trait Console {
    /// Prints a line of the command's output.
    fn say(&self, line: &str) -> Result<()>;

    /// Prints a line that is no part of the output, such as a warning. The caller makes it printable.
    fn warn(&self, line: &str);

    /// Whether a person is there to answer questions.
    fn is_interactive(&self) -> bool;

    /// Asks a question whose answer is yes or no.
    fn confirm(&self, question: &str) -> Result<bool>;

    fn say_all(&self, lines: &[String]) -> Result<()> {
        for line in lines {
            self.say(line)?;
        }
        Ok(())
    }
}
