//! What JavaScript and TypeScript code means.

use tidegate_language::semantics::{Semantics, Vocabulary};
use tidegate_text::paths;

use super::JavaScript;

static VOCABULARY: Vocabulary = Vocabulary {
    keywords: &["const", "let", "var", "function", "export", "null", "undefined", "async", "await"],
    declaring_keywords: &["const", "let", "var", "function", "class", "as"],
    built_ins: &[
        "switch",
        "catch",
        "function",
        "await",
        "async",
        "require",
        "typeof",
        "new",
        "log",
        "error",
        "warn",
        "fetch",
        "json",
        "stringify",
        "parse",
        "then",
        "map",
        "filter",
        "reduce",
        "forEach",
        "push",
        "join",
        "split",
        "toFixed",
        "toString",
        "round",
        "floor",
        "ceil",
        "setTimeout",
        "parseInt",
        "parseFloat",
        "Error",
        "TypeError",
        "RangeError",
        "Promise",
        "Date",
        "Number",
        "String",
        "Array",
        "Object",
        "Map",
        "Set",
        "NaN",
        "JavaScript",
        "TypeScript",
        "node_modules",
    ],
    programs: &["npm", "npx", "pnpm", "yarn", "node"],
    tidying_tools: &["prettier", "eslint", "biome", "oxlint"],
    type_assertions: &["expectTypeOf", "expectType", "assertType", "ts-expect-error", "Expect<"],
    presence_checks: &["typeof "],
    platform_globals: &["window", "document", "navigator", "self", "globalThis", "process", "fetch"],
    entry_stems: &["index"],
    constructors: &["constructor"],
    flag_makers: &["option", "flag", "addOption", "requiredOption"],
    environment_readers: &["process.env", "import.meta.env", "Deno.env.get"],
    standard_variables: &["NODE_ENV", "DEV", "PROD", "MODE", "SSR", "BASE_URL"],
    black_box_names: &[
        "spawn",
        "spawnSync",
        "exec",
        "execSync",
        "execFile",
        "execFileSync",
        "execa",
        "fork",
        "fetch",
        "goto",
        "visit",
        "inject",
        "request",
    ],
    request_senders: &["fetch", "request", "inject", "goto", "visit"],
    page_renderers: &[".render(", "sendFile(", ".html("],
    ..Vocabulary::NONE
};

impl Semantics for JavaScript {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn hides_unexported_names(&self) -> bool {
        true
    }

    /// TypeScript does, and JavaScript lets any argument be left out.
    fn checks_argument_count(&self, path: &str) -> bool {
        !paths::extension(path).contains("js")
    }
}
