//! Findings and classified files, as they are stored.

use super::{stored_enum, stored_struct};
use crate::model::{finding, outline};

stored_enum!(finding::Priority => Priority { Critical, High, Medium, Low });
stored_enum!(finding::State => State { Open, Fixed, Deferred, Waived });
stored_enum!(finding::SymbolChange => SymbolChange { Added, Removed, Renamed, Signature, Body });

stored_struct!(finding::RecordedFinding => RecordedFinding {
    id: String,
    step: String,
    state: State,
    finding: Finding,
});

stored_struct!(finding::Finding => Finding {
    kind: String,
    priority: Priority,
    confidence: u8,
    path: String,
    line: Option<u32>,
    symbol: Option<String>,
    key: String,
    suggested_path: Option<String>,
    message: String,
    advice: String,
    evidence: Vec<String>,
    fixes: Vec<Replacement>,
    needs_person: bool,
});

stored_struct!(finding::Replacement => Replacement {
    path: String,
    line: u32,
    old: String,
    new: String,
});

stored_struct!(finding::ClassifiedFile => ClassifiedFile {
    path: String,
    old_path: Option<String>,
    change_type: String,
    confidence: u8,
    reason: String,
    not_analysed: Option<String>,
    symbols: Vec<ChangedSymbol>,
});

stored_struct!(finding::ChangedSymbol => ChangedSymbol {
    name: String,
    kind: String,
    change: SymbolChange,
    parent: Option<String>,
    exported: bool,
    line: u32,
    end_line: u32,
    signature: String,
    parameters: Vec<Parameter>,
    old_name: Option<String>,
    old_signature: Option<String>,
    old_parameters: Vec<Parameter>,
});

stored_struct!(outline::Parameter => Parameter {
    name: String,
    optional: bool,
    variadic: bool,
});
