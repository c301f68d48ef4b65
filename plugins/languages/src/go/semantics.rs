//! What Go code means.

use tidegate_language::routes::calls::plain_texts;
use tidegate_language::semantics::{Semantics, Vocabulary, is_flag_name};
use tidegate_sdk::syntax::{Call, FileOutline};

use super::Go;

static VOCABULARY: Vocabulary = Vocabulary {
    keywords: &["const", "var", "func", "err", "nil"],
    declaring_keywords: &["const", "var", "func"],
    built_ins: &["switch", "len", "range", "Println", "Printf"],
    programs: &["go"],
    entry_stems: &["main"],
    flag_makers: &["Flag"],
    environment_readers: &["Getenv", "LookupEnv"],
    setting_tags: &["yaml:\"", "toml:\"", "mapstructure:\""],
    black_box_names: &["exec", "Command", "httptest"],
    request_senders: &["NewRequest", "NewRequestWithContext"],
    formatters: &["Sprintf"],
    failure_checks: &["err != nil {"],
    ..Vocabulary::NONE
};

impl Semantics for Go {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn shares_names_in_a_folder(&self) -> bool {
        true
    }

    /// `flag.Bool("verbose", false, "help")`, and the like in pflag and Cobra.
    fn declared_flag(&self, call: &Call, outline: &FileOutline) -> Option<String> {
        let is_on_flag_set = call.receiver.to_lowercase().ends_with("flag")
            || call.name.contains("Var")
            || call.on.is_some_and(|earlier| outline.calls[earlier as usize].name.ends_with("Flags"));
        let mut texts = plain_texts(call);
        let name = &texts.next()?.value;
        let has_help = texts.next().is_some();
        if is_on_flag_set && has_help && is_flag_name(name) { Some(name.clone()) } else { None }
    }
}
