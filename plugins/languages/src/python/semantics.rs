//! What Python code means.

use tidegate_language::semantics::{Semantics, Vocabulary};
use tidegate_sdk::syntax::FileOutline;

use super::Python;

static VOCABULARY: Vocabulary = Vocabulary {
    keywords: &["def", "self", "none", "str", "async", "await"],
    declaring_keywords: &["def", "class", "as"],
    built_ins: &["print", "len", "range", "str", "int", "float", "list", "dict", "set", "assert", "ValueError"],
    programs: &["pip", "python", "python3"],
    tidying_tools: &["ruff", "flake8", "pylint", "mypy", "pyright", "isort"],
    dynamic_exporters: &["__getattr__"],
    entry_stems: &["init", "main"],
    constructors: &["__init__", "__post_init__", "__new__"],
    flag_makers: &["option", "add_argument"],
    environment_readers: &["environ", "getenv"],
    black_box_names: &["subprocess", "Popen", "CliRunner", "client"],
    request_senders: &["request", "open", "Request"],
    formatters: &["format"],
    page_renderers: &["render_template(", "TemplateResponse("],
    ..Vocabulary::NONE
};

impl Semantics for Python {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    /// A module passes on all that it imports, which is meant only where it does nothing else.
    fn reexports_are_deliberate(&self, outline: &FileOutline) -> bool {
        outline.symbols.iter().all(|symbol| symbol.name.starts_with("__"))
    }

    fn has_keyword_arguments(&self) -> bool {
        true
    }
}
